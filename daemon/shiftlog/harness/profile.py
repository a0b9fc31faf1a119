"""A profile says how a harness is started, read and typed to. This is its schema, and reading one."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog import bundled
from shiftlog.config import values as v
from shiftlog.config.keys import REQUIRED, key, mistake, parse_toml, read_table, read_text
from shiftlog.config.load import profile_path
from shiftlog.config.schema import Agent
from shiftlog.errors import UsageError
from shiftlog.harness.transcripts.facts import Role
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.home import Home
from shiftlog.messages.view import Keyboard
from shiftlog.system import files
from shiftlog.terminal.activity import Activity


@dataclass(frozen=True)
class Sign:
    """A sign of one activity. It holds when all its conditions do, and the first sign that holds wins."""

    activity: str = key(v.one_of(*Activity), REQUIRED, "What the sign means.")
    background: bool = key(v.flag, False, "It also means that a background job is running.")
    can_type: bool = key(v.flag, True, "False if nothing may be typed, even with the input box on screen.")
    outage: bool = key(
        v.flag, False, "It is `failing` by a fault of the service, which no new chat would cure."
    )
    screen: str | None = key(v.pattern, None, "Found in the screen, without its `conversation`.")
    before: str | None = key(v.pattern, None, "Found in the screen up to the cursor.")
    title: str | None = key(v.pattern, None, "Found in the window title.")
    signal: str | None = key(v.pattern, None, "Found in the latest OSC 7501 status.")
    status: str | None = key(
        v.pattern, None, "Found in the `status` of `status_file`, which is empty if missing."
    )
    event: str | None = key(v.pattern, None, "Found in the latest hook event's name and error.")
    prompt: bool | None = key(v.flag, None, "Whether the input box is on screen.")


@dataclass(frozen=True)
class Events:
    """The names of a harness's hook events. A name may be followed by the event's cause."""

    prompt: tuple[str, ...] = key(v.listed(v.word), [], "A message has been submitted.")
    tool: tuple[str, ...] = key(v.listed(v.word), [], "A tool has been used.")
    carry: tuple[str, ...] = key(v.listed(v.word), [], "The hook's output reaches the model.")
    before_compaction: tuple[str, ...] = key(v.listed(v.word), [], "The hook can put off a compaction.")
    before_compaction_by_hand: tuple[str, ...] = key(
        v.listed(v.word), [], "The same, if a person asked for it."
    )
    after_compaction: tuple[str, ...] = key(
        v.listed(v.word), [], "One is over, and the output reaches the model."
    )


class Tool(NamedTuple):
    role: Role
    shows: str  # the argument that says what it did, or nothing for all of them


@dataclass(frozen=True)
class Profile:
    path: Path
    source: str
    signs: tuple[Sign, ...]
    events: Events
    tools: dict[str, Tool]
    command: tuple[str, ...] | None = key(v.command, None, "The program, unless the agent names one.")
    arguments: tuple[str, ...] = key(v.listed(v.text), [], "Added after the agent's own arguments.")
    hook_arguments: tuple[str, ...] = key(v.listed(v.text), [], "Added before those, when hooks are on.")
    trusted_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "The same, when `trust_file` lists the folder."
    )
    untrusted_arguments: tuple[str, ...] = key(v.listed(v.text), [], "The same, when it does not.")
    instruction_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "Added last, unless they would replace instructions that the user has set."
    )
    own_instructions: str | None = key(
        v.pattern, None, "Found in an agent's argument, or in `config_files`, if the user has set those."
    )
    config_files: tuple[str, ...] = key(
        v.listed(v.word), [], "Globs for its config. A relative one is tried in `cwd` and each folder above."
    )
    settings: dict[str, object] = key(
        v.table, {}, "Given as JSON in `settings_variable`; or with `settings_flag`, unless to a wrapper."
    )
    settings_variable: str | None = key(
        v.word, None, "A variable that takes JSON. The user's own value is merged with ours."
    )
    settings_flag: str | None = key(
        v.word, None, "A flag that takes JSON or a JSON file, and counts once. Its values are merged."
    )
    hides_arguments: bool = key(v.flag, False, "It overwrites its command line, so `ps` shows no argument.")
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
    paths: dict[str, object] = key(
        v.table,
        {},
        "Names for `arguments`. Each is a list of paths, of which the first whose $VARIABLES "
        "are set is used.",
    )
    version_check: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments that make the program print its version."
    )
    review_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments for one answer to standard input, with no tools and no context."
    )
    recover_arguments: tuple[str, ...] = key(
        v.listed(v.text),
        [],
        "Arguments for one answer to standard input, from a copy of a chat that can change nothing.",
    )
    reopen_arguments: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments that open a copy of a chat for a person."
    )
    reopen_env: dict[str, str] = key(v.environment, {}, "Added to that copy's environment.")
    copy_settings: dict[str, object] = key(v.table, {}, "Given to each copy in `settings_variable`.")
    copies_elsewhere: bool = key(v.flag, False, "A copy runs in a folder of shiftlog's, not in the agent's.")
    copy_keeps: str | None = key(
        v.pattern, None, 'Matches "FLAG VALUE" for the agent\'s own flags that stand for {own}.'
    )
    list_servers: tuple[str, ...] = key(v.listed(v.text), [], "Arguments that list its MCP servers as JSON.")
    server_off: tuple[str, ...] = key(
        v.listed(v.text), [], "Stands for {servers_off}, once for each server's {name}."
    )
    resumes: tuple[str, ...] = key(v.listed(v.word), [], "Arguments with which it goes on with an old chat.")
    shared_server: str | None = key(
        v.pattern,
        None,
        "Found in the command line of a process of its own that outlives the chats it serves.",
    )
    compact: str | None = key(v.text, None, "The command with which a person compacts a chat.")
    clear_keeps_background: bool = key(v.flag, False, "Timers and background jobs outlive /clear.")
    hooks_tell_of_clear: bool = key(
        v.flag, False, "A hook names the new transcript as soon as it is cleared."
    )
    plain_addresses: bool = key(
        v.flag, False, 'An "@" inside a word attaches no file, so it needs no backslash.'
    )
    login_check: tuple[str, ...] = key(
        v.listed(v.text), [], "Arguments that make the program report its login."
    )
    logged_out: str | None = key(v.pattern, None, "Found in that report when it is logged out.")
    logged_in: str | None = key(v.pattern, None, "Found in that report when it is logged in.")
    keychain_item: str | None = key(
        v.word, None, "On a Mac, the Keychain item of a Claude Code login. `doctor` reads when it expires."
    )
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
    sidebar: str | None = key(
        v.pattern, None, "Found at the left edge of a sidebar, which `ready` and `box` then do not see."
    )
    conversation: str | None = key(
        v.pattern,
        None,
        "Matches what a model, a tool or a person wrote on the screen. Signs see only its groups.",
    )
    pasted: str | None = key(v.pattern, None, "What the box shows in place of a long paste.")
    queued: str | None = key(
        v.pattern, None, "Each capture of its first group is a queued message on the screen."
    )
    set_aside: str | None = key(v.text, None, "Keys that empty the box.")
    set_aside_each_line: bool = key(v.flag, False, "Those keys empty one line, so they are repeated.")
    gives_draft_back: bool = key(
        v.flag, False, "Those keys keep the draft, and it returns after our message."
    )
    erase_line: str | None = key(
        v.text,
        None,
        "Keys that delete a line for good, for shiftlog's own text, if those keys would keep it.",
    )
    shell_prompt: str | None = key(
        v.pattern, None, "Ends the screen, up to the text in `box`, when Enter would run that as a command."
    )
    shell_label: str | None = key(
        v.pattern,
        None,
        "Found in the screen after the text in `box`, where that mode keeps the usual prompt.",
    )
    leave_shell: str | None = key(v.text, None, "Keys that take an empty box out of that mode.")
    lists_commands: bool = key(
        v.flag, False, "A /command works only through its list of completions, so no space is put after it."
    )
    start_delay: float = key(
        v.duration,
        "0s",
        "How long the prompt must last before the first message. A dialog may yet replace it.",
    )
    enter_delay: float = key(v.duration, "0s", "The pause between a paste and Enter.")
    types_when_busy: bool = key(v.flag, False, "A message typed during a turn is queued.")
    shows_turns: bool = key(
        v.flag, False, "Signs or hooks show every turn. If not, recent output with no prompt counts as busy."
    )
    drops_refused: bool = key(
        v.flag, False, "It drops a message that the model's service refused, and goes on without it."
    )
    animates: bool = key(v.flag, False, "It prints all through a turn, so a turn with no output has hung.")
    transcript_format: str | None = key(v.word, None, "`claude`, `codex`, `gemini`, `opencode` or `pi`.")
    transcripts: tuple[str, ...] = key(
        v.listed(v.word), [], "A glob for its transcripts, or their database, if no hook names the file."
    )
    typed_log: tuple[str, ...] = key(
        v.listed(v.word), [], "Its log of typed lines, if that cannot be found from a transcript."
    )
    context_limit: int | None = key(
        v.number(1000, 10**9), None, "The most tokens that it keeps before compacting."
    )
    status_file: tuple[str, ...] = key(
        v.listed(v.word), [], "A JSON file with a `status`, and perhaps the model's `window` in tokens."
    )

    @property
    def keyboard(self) -> Keyboard:
        return Keyboard(
            bool(self.box),
            self.set_aside,
            self.set_aside_each_line,
            self.gives_draft_back,
            self.leave_shell,
            self.start_delay,
            self.enter_delay,
            self.erase_line,
            self.lists_commands,
        )

    def wrapper_in(self, command: tuple[str, ...] | None) -> str | None:
        """The name of the program in an agent's `command`, if it is not this harness's own."""
        if not (command and self.command) or Path(command[0]).name == Path(self.command[0]).name:
            return None
        return Path(command[0]).name

    def message(self, template: str, /, **values: str) -> str:
        """One of agents/messages, with commands in the form that this harness runs without asking."""
        if self.here_documents:
            how = "shiftlog note - <<'E' with your text on the lines after it and E alone on the last"
            return bundled.message(
                template, text_begins="- <<'E'\n", text_ends="\nE", how_to_note=how, **values
            )
        how = "shiftlog note 'your text', in single quotes"
        return bundled.message(template, text_begins="'", text_ends="'", how_to_note=how, **values)


def for_agent(agent: Agent, home: Home) -> Profile:
    try:
        return load(profile_path(agent.harness, home))
    except ValueError as error:
        raise UsageError(str(error)) from None


def never_new(agent: Agent, home: Home) -> str | None:
    """A warning, if the agent's own arguments make each chat go on with an old one."""
    with suppress(UsageError):
        words = [word for word in (agent.command or ())[1:] if re.match(r"[-\w]+(=|$)", word)]
        resumes = for_agent(agent, home).resumes if words else ()
        if flag := next((word for word in words if word.partition("=")[0] in resumes), None):
            return f"With {flag} no chat is ever new: each goes on with an old one, whose context only grows."
    return None


def load(path: Path) -> Profile:
    return _load(path, files.fingerprint(path))


@lru_cache(maxsize=32)
def _load(path: Path, _fingerprint: str) -> Profile:
    return parse(read_text(path), path)


@lru_cache(maxsize=32)
def parse(source: str, path: Path) -> Profile:
    table = parse_toml(source, path)
    values = read_table(Profile, table, path, "", "signs", "events", "tools")
    if not isinstance(listed := table.get("signs", []), list):
        raise mistake(path, "signs", "expected a list of tables, written [[signs]].")
    signs = tuple(Sign(**read_table(Sign, sign, path, f"signs[{n}]")) for n, sign in enumerate(listed, 1))
    for name in ("box", "queued"):
        if values[name] and not re.compile(values[name]).groups:
            raise mistake(path, name, "the pattern needs a group, in (), around the text.")
    for name, candidates in values["paths"].items():
        if not isinstance(candidates, list) or not all(isinstance(item, str) for item in candidates):
            raise mistake(path, f"paths.{name}", "expected a list of paths.")
    for name in values["files"]:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise mistake(path, f'files."{name}"', "a file's name must stay inside its folder.")
    events = Events(**read_table(Events, _or_shipped(table, "events"), path, "events"))
    tools = _tools(_or_shipped(table, "tools"), path)
    return Profile(path=path, source=source, signs=signs, events=events, tools=tools, **values)


def _or_shipped(table: dict[str, Any], name: str) -> Any:
    """The profile's table, or else that of the bundled profile for the harness whose transcripts it names."""
    if name in table or table.get("transcript_format") not in READERS:
        return table.get(name, {})
    shipped = bundled.folder("agents") / "profiles" / f"{table['transcript_format']}.toml"
    return parse_toml(read_text(shipped), shipped).get(name, {})


def _tools(table: Any, path: Path) -> dict[str, Tool]:
    roles = [role for role in Role if role not in (Role.USE, Role.SCREEN)]
    if not isinstance(table, dict):
        raise mistake(path, "tools", "expected a table, written [tools].")
    for role, named in table.items():
        if role not in roles:
            raise mistake(path, f"tools.{role}", f"unknown key. The keys here are: {', '.join(roles)}.")
        if not isinstance(named, dict) or not all(isinstance(shows, str) for shows in named.values()):
            raise mistake(
                path, f"tools.{role}", 'expected tools and their arguments, such as { Bash = "command" }.'
            )
    return {name: Tool(Role(role), shows) for role, named in table.items() for name, shows in named.items()}
