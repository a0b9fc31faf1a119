"""The format of a history file, version 2.

    ## 2026-10-05 15:40:12 +01:00 [agent] action: run with Bash, failed
    > make test
    Output:
    > 2 tests failed

Every line of text begins with ">", so nothing that a chat or a tool says can pass for a heading.
Version 1 is the same, without the name of a sender and the speakers `harness` and `unknown`.
"""

import codecs
import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from shiftlog.errors import ShiftlogError
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event, Kind
from shiftlog.messages.sender import Speaker
from shiftlog.notes import marks
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

VERSION = 2
_VERSION_LINE = re.compile(rb"<!-- shiftlog history, version (\d+)")
_SUBAGENT = "subagent"
_OUTPUT = "\nOutput:\n"
_STAMP, _STAMP_LENGTH = re.compile(marks.STAMP), len("2026-10-05 15:40:12 +01:00")
_LABEL = re.compile(
    rf" \[({'|'.join([*Speaker, _SUBAGENT])})\] ({'|'.join(Kind)})"
    rf"(?:: ({'|'.join(Role)})(?: with ([^\s,]+))?)?(?:, ({'|'.join(ActionOutcome)}))?(?:, from (.+))?"
)


class _Label(NamedTuple):
    """What a heading says after its stamp."""

    kind: Kind
    by: Speaker
    outcome: ActionOutcome | None
    role: Role | None
    tool: str
    in_subagent: bool
    sender: str


def title(agent: str, shift: int) -> str:
    return f"<!-- shiftlog history, version {VERSION} -->\n# {agent}, shift {shift}\n"


def render(event: Event, tz: tzinfo) -> str:
    heading = (
        f"## {local_time.stamp(event.at, tz)} [{_SUBAGENT if event.in_subagent else event.by}] {event.kind}"
    )
    if event.role:
        tool = re.sub(r"[^\w.:/-]+", "_", event.tool[:100], flags=re.ASCII)
        heading += f": {event.role}" + (f" with {tool}" if tool else "")
    if event.outcome:
        heading += f", {event.outcome}"
    if sender := one_line(event.sender, 60):
        heading += f", from {sender}"
    output = _OUTPUT + _quoted(event.output) if event.output else ""
    return f"\n{heading}\n{_quoted(event.text)}{output}\n"


def parse(content: bytes, shift: int) -> Iterator[Event]:
    """The events in the order of the file. Whatever else someone has written there is passed over."""
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")  # as an editor may save it
    if (version := _VERSION_LINE.match(content)) and int(version[1]) > VERSION:
        raise ShiftlogError("a history file was written by a newer shiftlog. Upgrade to read it.")
    before, *blocks = content.split(b"\n## ")
    line = before.count(b"\n") + 2
    for block in blocks:
        # Each is decoded alone, as one wide character would double the memory that the whole text takes.
        heading, _, body = block.decode("utf-8", "replace").partition("\n")
        if _STAMP.match(heading) and (label := _read_label(heading[_STAMP_LENGTH:])):
            said, _, output = body.partition(_OUTPUT)
            yield Event(
                datetime.fromisoformat(heading[:19] + heading[20:_STAMP_LENGTH]).timestamp(),
                label.kind,
                label.by,
                _unquoted(said),
                label.outcome,
                _unquoted(output),
                label.role,
                label.tool,
                label.in_subagent,
                label.sender,
                shift=shift,
                line=line,
            )
        line += block.count(b"\n") + 1


@lru_cache(maxsize=256)  # a history has few labels, each very many times
def _read_label(text: str) -> _Label | None:
    if not (match := _LABEL.fullmatch(text)):
        return None
    by, kind, role, tool, outcome, sender = match.groups()
    return _Label(
        Kind(kind),
        Speaker.AGENT if by == _SUBAGENT else Speaker(by),
        ActionOutcome(outcome) if outcome else None,
        Role(role) if role else None,
        tool or "",
        by == _SUBAGENT,
        sender or "",
    )


def _quoted(text: str) -> str:
    return "> " + text.replace("\n", "\n> ")


def _unquoted(text: str) -> str:
    """The quoted lines. Any other was typed in by someone, and is not the speaker's."""
    return "\n".join(line[2:] for line in text.split("\n") if line.startswith(">")).rstrip("\n")
