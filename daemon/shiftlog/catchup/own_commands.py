"""Taking shiftlog's own commands out of a shell command, and their lines out of its output.

What they wrote is in the notes or in another part of the seed, and what they printed can be printed again.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event
from shiftlog.text.formatting import CUT

LOOKS = r"(?:ls|cat|head|tail|grep|rg|wc|tree|pwd|stat|diff|sed -n|git (?:status|diff|log|show))(?!\S)"
_QUIET = re.compile(rf"\s*(?:{LOOKS}|(?:cd|echo|printf|date|true)(?!\S))")
_NOTHING = re.compile(rf"\s*(?:$|#|(?:cd|echo|true|{re.escape(CUT)})(?!\S))")  # worth no line by itself
_QUIET_SUBSTITUTION = re.compile(rf"\$\((?:{LOOKS}|date\b|pwd\b|git rev-parse\b)")
_SHIFTLOG = r"(?P<keyword>\s*(?:(?:do|then|else|if|\{)\s+)*)(?:\w+=\S*\s+)*(?:\S*/)?shiftlog\s+"
_OWN = re.compile(
    _SHIFTLOG + r"(?:note|pickup|read|hold|board|history|recall|agenda|order|todo|done|ask)(?!\S)"
)
_TO_A_COLLEAGUE = re.compile(_SHIFTLOG + r"(?:post|send)(?!\S)")
_PRINTS_RECORDS = re.compile(r"shiftlog\s+(?:read|board|history|recall|agenda)\b")
_CONFIRMATION = re.compile(
    r"(?:Noted in|Signed for|Posted to) /|Unpinned: |Delivered to \S+\.$|Queued for \S+, as message \d"
    r"|\S+ is (?:not on hold\.|on hold until )"
    r"|(?:Order|Pin|Todo|Question|The \w+) [optq]\w{4}\b|That is \S+'s wording"
    r"|Asked .+\. The answer will|Nothing is open"
)
_RECORD = re.compile(  # a line of the notes, the history, the board or a search, with any indented below it
    r"(?m)^(?:(?:## |Picked up )?\d{4}-\d\d-\d\d \d\d:\d\d"
    r"(?::\d\d [+-]\d\d:\d\d \[|  | [\w.-]+( to \S+)?( \(\w+\))?$)"
    r"|[>|](?: |$)|Shift \d+, |\d\d:\d\d:\d\d [^:\n]+: (?:message|reply|action)\b|Output:$|Lines after \">\""
    r"|\(/.+:\d+\)$|\(\d+ older posts?;|==> /|No posts\.$|Nothing matches\.$).*(?:\n  .*)*"
)
_ERROR = re.compile(r"(?m)^(?:usage: )?shiftlog\b")
_DOCUMENT = r"<<-?[ \t]*(?P<mark>['\"\\]?)(?P<end>\w+)['\"]?"
_TOKEN = re.compile(
    rf"(?P<wrapped>\"\$\(cat <<-?\s*['\"]?(?P<last>\w+)['\"]?\n.*?\n\s*(?P=last)\s*\)\")|<<<|{_DOCUMENT}"
    r"|'[^']*'|\"(?:\\.|[^\"\\])*\"|`[^`]*`|\$\((?:[^()]|\([^()]*\))*\)|\\.|(?<!\S)#[^\n]*|[<>]&|&>"
    r"|(?P<between>&&|\|\||\|&|[;&|\n()])|[\w ]+|.",
    re.DOTALL,
)


@dataclass
class _Command:
    """A simple command."""

    before: str  # what joins it to the one before, such as "&&"
    text: str = ""
    document: str = ""  # the lines of its here-documents
    does_more: bool = False  # it writes a file, or runs something inside its arguments

    @property
    def is_own(self) -> bool:
        return not self.does_more and bool(_OWN.match(self.text))

    @property
    def is_quiet(self) -> bool:
        """Whether it changes nothing, so that it may only be there to serve a command of shiftlog's."""
        return not self.text.strip() or (not self.does_more and bool(_QUIET.match(self.text)))


def without_own(action: Event, notes: Collection[str]) -> Event | None:
    """The action without shiftlog's part in it, or None if nothing else is left. `notes` are their lines."""
    if action.role not in (Role.RUN, Role.OWN) or "shiftlog" not in action.text:
        return None if action.role is Role.OWN else action
    commands = _split(action.text)
    rest = [command for pipeline in _pipelines(commands) for command in _rest_of(pipeline)]
    tells = any(_TO_A_COLLEAGUE.match(command.text) for command in commands)
    if action.role is Role.OWN and not tells:
        return None
    if rest == commands and not tells:
        return action
    if all(_NOTHING.match(command.text) and not command.does_more for command in rest):
        return None
    if action.outcome is ActionOutcome.FAILED and _ERROR.search(action.output):
        return replace(action, role=Role.RUN)  # or shiftlog's failure would pass for that of the rest
    lines = action.output.split("\n")
    if _PRINTS_RECORDS.search(action.text):
        lines = [line for line in _RECORD.sub("", action.output).split("\n") if line not in notes]
    output = "\n".join(line for line in lines if not _CONFIRMATION.match(line))
    return replace(action, role=Role.RUN, text=_joined(rest), output=output.strip("\n"))


def _split(script: str) -> list[_Command]:
    commands, waiting, at = [_Command("")], list[tuple[_Command, str]](), 0
    while token := _TOKEN.match(script, at):
        at, command, text = token.end(), commands[-1], token[0]
        if token["between"]:
            while text == "\n" and waiting:
                reader, last_line = waiting.pop(0)
                found = re.compile(rf"(?m)^\t*{last_line}$\n?").search(script, at)
                end = found.end() if found else len(script)
                reader.document, at = reader.document + "\n" + script[at:end].rstrip("\n"), end
            if text != "\n" or command.text.strip() or command.before == ")":
                commands.append(_Command(text))
            continue
        command.text += " " if text == "\\\n" else text
        if token["end"]:
            waiting.append((command, token["end"]))
        elif text in (">", "&>"):
            command.does_more |= not re.match(r">?\s*/dev/null", script[at : at + 20])
        elif not token["wrapped"] and text[0] in '"$':
            command.does_more |= "$(" in _QUIET_SUBSTITUTION.sub("", text.replace("\\$", ""))
    return commands


def _pipelines(commands: list[_Command]) -> list[list[_Command]]:
    pipelines = list[list[_Command]]()
    for command in commands:
        if command.before in ("|", "|&"):
            pipelines[-1].append(command)
        else:
            pipelines.append([command])
    return pipelines


def _rest_of(pipeline: list[_Command]) -> list[_Command]:
    """A pipeline without shiftlog's commands. One that feeds a real act stays, to explain that act."""
    if not any(command.is_own for command in pipeline):
        return pipeline
    if not all(command.is_own or command.is_quiet for command in pipeline):
        return pipeline[:-1] if pipeline[-1].is_own else pipeline
    first = pipeline[0]
    keyword = own["keyword"] if (own := _OWN.match(first.text)) else ""
    is_enclosed = keyword.strip() or first.before in ("(", ")")
    return [_Command(first.before, f"{keyword}{CUT} ")] if is_enclosed else []


def _joined(commands: list[_Command]) -> str:
    text = "".join(f"{command.before}{command.text}{command.document}" for command in commands)
    return text.lstrip("&|; \n").rstrip("; \n")
