"""A profile says how a harness is started, read and typed to. This is its schema, and reading one."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from shiftlog import data, files
from shiftlog.config import values as v
from shiftlog.config.keys import REQUIRED, key, mistake, parse_toml, read_table, read_text
from shiftlog.config.load import profile_path
from shiftlog.config.schema import Agent
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.shift.model import Activity


@dataclass(frozen=True)
class Sign:
    """Holds when all of its conditions do. The first sign that holds gives the activity."""

    activity: str = key(v.one_of(*Activity), REQUIRED, "What the sign means.")
    background: bool = key(v.flag, False, "It also means that a background job is running.")
    can_type: bool = key(v.flag, True, "False if nothing may be typed, even with the input box on screen.")
    outage: bool = key(
        v.flag, False, "It is `failing` by a fault of the service, which no new chat would cure."
    )
    screen: str | None = key(v.pattern, None, "Found in the whole screen.")
    before: str | None = key(v.pattern, None, "Found in the screen up to the cursor.")
    title: str | None = key(v.pattern, None, "Found in the window title.")
    signal: str | None = key(v.pattern, None, "Found in the latest OSC 7501 status.")
    status: str | None = key(
        v.pattern, None, "Found in the `status` of `status_file`, which is empty if missing."
    )
    event: str | None = key(v.pattern, None, "Found in the latest hook event's name and error.")
    prompt: bool | None = key(v.flag, None, "Whether the input box is on screen.")


@dataclass(frozen=True)
class Profile:
    path: Path
    source: str
    signs: tuple[Sign, ...]
    command: tuple[str, ...] | None = key(v.command, None, "The program, unless the agent names one.")
    arguments: tuple[str, ...] = key(v.listed(v.text), [], "Added after the agent's own arguments.")
    hook_arguments: tuple[str, ...] = key(v.listed(v.text), [], "Added before those, when hooks are on.")
    trusted_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "The same, when `trust_file` lists the folder."
    )
    untrusted_arguments: tuple[str, ...] = key(v.listed(v.text), [], "The same, when it does not.")
    hooks: bool = key(v.flag, False, "Whether hooks are on, unless the agent says.")
    reads_by_command: bool = key(
        v.flag, False, "Its file tools cannot reach the notes, so it is told of `shiftlog read`."
    )
    here_documents: bool = key(
        v.flag, True, "If false, it is told to pass text to `shiftlog` in single quotes."
    )
    env: dict[str, str] = key(v.environment, {}, "Added to the chat's environment.")
    unset: tuple[str, ...] = key(v.listed(v.word), [], "Variables not passed on from the daemon.")
    files: dict[str, object] = key(
        v.table, {}, "Written under {folder} at each start: text, or a table as JSON."
    )
    version_check: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments that make the program print its version."
    )
    review_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments for one answer to standard input, with no tools and no context."
    )
    login_check: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments that make the program report its login."
    )
    logged_out: str | None = key(v.pattern, None, "Found in that report when it is logged out.")
    logged_in: str | None = key(v.pattern, None, "Found in that report when it is logged in.")
    credential_file: tuple[str, ...] = key(
        v.listed(v.word), [], "The file that it writes at a login. It is never opened; only its time is read."
    )
    trust_file: tuple[str, ...] = key(
        v.listed(v.word), [], "The JSON or TOML file where it keeps trusted folders."
    )
    trust_key: tuple[str, ...] = key(
        v.listed(v.word), [], "The keys that lead to {cwd}'s entry in that file."
    )
    ready: str = key(v.pattern, REQUIRED, "Ends the screen, up to the cursor, when the input box is empty.")
    box: str | None = key(
        v.pattern, None, "Its first group is the text in the input box. \\x00 stands at the cursor."
    )
    pasted: str | None = key(v.pattern, None, "What the box shows in place of a long paste.")
    set_aside: str | None = key(v.text, None, "Keys that empty the box.")
    set_aside_each_line: bool = key(v.flag, False, "Those keys empty one line, so they are repeated.")
    gives_draft_back: bool = key(
        v.flag, False, "Those keys keep the draft, and it returns after our message."
    )
    enter_delay: float = key(v.duration, "0s", "The pause between a paste and Enter.")
    types_when_busy: bool = key(v.flag, False, "A message typed during a turn is queued.")
    shows_turns: bool = key(
        v.flag, False, "Signs or hooks show every turn. If not, recent output with no prompt counts as busy."
    )
    animates: bool = key(v.flag, False, "It prints all through a turn, so a turn with no output has hung.")
    transcript_format: str | None = key(v.word, None, "`claude`, `codex` or `gemini`.")
    transcripts: tuple[str, ...] = key(
        v.listed(v.word), [], "A glob for its transcripts, if no hook names the file."
    )
    context_limit: int | None = key(
        v.number(1000, 10**9), None, "The most tokens that it keeps before compacting."
    )
    status_file: tuple[str, ...] = key(
        v.listed(v.word), [], "A JSON file with a `status`. The first path whose $VARIABLES are set is used."
    )

    def message(self, template: str, /, **values: str) -> str:
        """One of agents/messages, with commands in the form that this harness runs without asking."""
        if self.here_documents:
            how = "shiftlog note - <<'E' with your text on the lines after it and E alone on the last"
            return data.message(template, text_begins="- <<'E'\n", text_ends="\nE", how_to_note=how, **values)
        how = "shiftlog note 'your text', in single quotes"
        return data.message(template, text_begins="'", text_ends="'", how_to_note=how, **values)


def for_agent(agent: Agent, home: Home) -> Profile:
    try:
        return load(profile_path(agent.harness, home))
    except ValueError as error:
        raise UsageError(str(error)) from None


def load(path: Path) -> Profile:
    return _load(path, files.fingerprint(path))


@lru_cache(maxsize=32)
def _load(path: Path, _fingerprint: str) -> Profile:
    return parse(read_text(path), path)


@lru_cache(maxsize=32)
def parse(source: str, path: Path) -> Profile:
    table = parse_toml(source, path)
    values = read_table(Profile, table, path, "", "signs")
    if not isinstance(listed := table.get("signs", []), list):
        raise mistake(path, "signs", "expected a list of tables, written [[signs]].")
    signs = tuple(Sign(**read_table(Sign, sign, path, f"signs[{n}]")) for n, sign in enumerate(listed, 1))
    if values["box"] and not re.compile(values["box"]).groups:
        raise mistake(path, "box", "the pattern needs a group, in (), around the box's text.")
    for name in values["files"]:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise mistake(path, f'files."{name}"', "a file's name must stay inside its folder.")
    return Profile(path=path, source=source, signs=signs, **values)
