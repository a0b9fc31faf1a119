"""Takes a scratch copy of an agent's real set-up through a receipt, a message, a note and its history.

The copy has the agent's program, arguments, variables and folder. Its notes and board lie in new folders
beside the real ones, so that an odd path or a sandbox meets what it would meet at a handover.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import tomlkit

from shiftlog import bundled
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness import preflight, profile
from shiftlog.harness.launcher import Launcher
from shiftlog.history import folder as history
from shiftlog.history.events import Kind
from shiftlog.home import Home
from shiftlog.incidents.incident import with_screen
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.store import HandoverFacts, Journal
from shiftlog.notes.writing import writer
from shiftlog.service import scratch_home
from shiftlog.service.findings import Finding
from shiftlog.service.scratch_home import ScratchHome
from shiftlog.shift.health import STEADY
from shiftlog.shift.model import Ending, NotesOutcome, Phase, Receipt
from shiftlog.shift.state import State
from shiftlog.system import files
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Clock

STEP_LIMIT = 300.0  # seconds. The daemon's own timeouts end most steps sooner, and say why
TIMEOUTS = ("flush_timeout", "receipt_timeout")
LONGEST_TIMEOUT = 90.0
_PREFIX = "shiftlog-rehearsal-"
_NO_OBSTACLE = (IncidentKind.CATCH_UP_INCOMPLETE, IncidentKind.BLOCKED, IncidentKind.HISTORY_INCOMPLETE)
_STOPPED_BY = {
    Activity.BLOCKED: "The chat stopped at a question that only a person may answer.",
    Activity.LIMITED: "The chat has met a usage limit.",
    Activity.LOGGED_OUT: "The chat is logged out, or its key was refused.",
    Activity.OUT_OF_CREDIT: "The account is out of credit.",
    Activity.FAILING: "The chat's turn ended in an error.",
}


def rehearse(config: Config, agent: Agent, clock: Clock) -> Iterator[Finding]:
    """A finding for each step, as it is taken. None follows one that failed."""
    step, fix = "set-up", "`shiftlog doctor` checks each part of it."
    try:
        if warning := profile.never_new(agent, config.home):
            raise ShiftlogError(f"{warning} A rehearsal would join the live chat's conversation.")
        preflight.check_launch(Launcher(config, agent, 0))
        with ExitStack() as cleanup:
            rehearsal = _Rehearsal(config, agent, clock, cleanup)
            for step, take, went_well, fix in rehearsal.steps():  # noqa: B007 - the last is reported below
                take()
                yield Finding(step, "ok", went_well, None, agent.name)
    except (OSError, ShiftlogError) as error:
        yield Finding(step, "failed", cause(error), fix, agent.name)


class _Rehearsal:
    def __init__(self, config: Config, agent: Agent, clock: Clock, cleanup: ExitStack) -> None:
        self._name, self._clock = agent.name, clock
        harness = profile.for_agent(agent, config.home)
        self._has_reader, self._is_wrapped = (
            bool(harness.transcript_format),
            harness.wrapper_in(agent.command),
        )
        config.home.make()
        notes, board = (_beside(path, cleanup) for path in (agent.notes, config.board))
        self._home = cleanup.enter_context(scratch_home.made_in(config.home.state, _PREFIX, os.environ))
        _write_config(self._home, config, agent, notes, board)
        writer.add_entry(notes, agent.name, bundled.message("rehearsal"), clock.wall() - 60, config.zone)

    def steps(self) -> Iterator[tuple[str, Callable[[], None], str, str]]:
        """The rehearsal's steps: each has a name, an action, a message for success and a fix for failure."""
        allow = "Let the chat read its notes and run `shiftlog`, with no question and no sandbox in the way."
        yield from [
            (
                "start",
                self._start,
                "A chat started, and took its first message.",
                "Run the agent's command in its folder, and answer what it asks. Check `ready`, "
                "if it has one.",
            ),
            ("receipt", self._receipt, "It read its notes to the end, and signed for them.", allow),
            (
                "message",
                self._message,
                "It took a message, and came back to its prompt.",
                "If the harness's screen has changed, its profile must follow. See `ready` and `box`.",
            ),
            ("note", self._note, "Asked for notes, it wrote an entry and was closed cleanly.", allow),
        ]
        is_out_of_reach = self._is_wrapped and not any("transcript" in facts for facts in self._facts())
        if self._has_reader and not is_out_of_reach:  # as it may be in a container
            yield (
                "history",
                self._history,
                "Its messages, replies and actions were read from its transcript.",
                "Upgrade shiftlog, or go back to the harness's last version. Check `transcripts` too.",
            )

    def _facts(self) -> list[HandoverFacts]:
        with Journal(Home(self._home.root).journal) as journal:
            return [row.facts for row in journal.handovers(self._name, 0.0)]

    def _start(self) -> None:
        self._home.start_daemon()
        self._until(lambda state: state.phase is Phase.RUNNING)

    def _receipt(self) -> None:
        state = self._until(lambda state: bool(state.arrival and state.arrival.receipt_at))
        if state.arrival and state.arrival.receipt is not Receipt.VERIFIED:
            raise self._failure("It signed without the code at the end of its notes.")
        self._until(self._is_at_rest)

    def _message(self) -> None:
        self._home.shiftlog("send", self._name, bundled.message("rehearsal-message"))
        sent = self._clock.awake()
        self._until(lambda state: self._clock.awake() - sent > 2 * STEADY and self._is_at_rest(state))

    def _note(self) -> None:
        self._home.shiftlog("stop", self._name)
        handover = self._until(lambda state: state.phase is Phase.STOPPED).arrival
        if not handover or (handover.notes, handover.stop) != (NotesOutcome.WRITTEN, Ending.CLEAN):
            raise self._failure("It wrote no entry.")

    def _history(self) -> None:
        home, facts = Home(self._home.root), self._facts()
        if gap := next((one["history_missing"] for one in facts if "history_missing" in one), None):
            raise ShiftlogError(gap)
        events = [event for event in history.since(home.history(self._name), 0.0) if event.role != "screen"]
        if lacking := [kind for kind in Kind if all(event.kind is not kind for event in events)]:
            raise ShiftlogError(f"No {' and no '.join(lacking)} could be read from the chat's transcript.")

    def _until(self, holds: Callable[[State], bool]) -> State:
        """Wait for a state of which `holds` is true, and return it. Raises at any obstacle, or on timeout."""
        deadline = self._clock.awake() + STEP_LIMIT
        while self._clock.awake() < deadline:
            with Journal(Home(self._home.root).journal) as journal:
                state, incidents = journal.agent(self._name).state, journal.incidents.all_open()
            for incident in incidents:
                if incident.kind not in _NO_OBSTACLE:
                    raise (
                        ShiftlogError(incident.text)
                        if "\n" in incident.text
                        else self._failure(incident.text)
                    )
            if state.chat.activity in _STOPPED_BY and self._is_steady(state, 3 * STEADY):
                raise self._failure(_STOPPED_BY[state.chat.activity])
            if holds(state):
                return state
            self._clock.sleep(0.2)
        raise self._failure("That did not happen in time.")

    def _failure(self, what: str) -> ShiftlogError:
        screen = ""
        with suppress(ShiftlogError), Journal(Home(self._home.root).journal) as journal:
            screen = journal.kept_text(self._name, 1, "screen") or self._home.shiftlog("peek", self._name)
        foot = [line for line in screen.split("\n") if any(map(str.isalnum, line))][-15:]
        return ShiftlogError(with_screen(what, "\n".join(foot)))

    def _is_steady(self, state: State, seconds: float) -> bool:
        return self._clock.awake() - state.chat.activity_since > seconds

    def _is_at_rest(self, state: State) -> bool:
        return state.chat.activity is Activity.IDLE and self._is_steady(state, STEADY)


def _beside(path: Path, cleanup: ExitStack) -> Path:
    """A path of the same name, in a new folder beside it that git does not see."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX, dir=path.parent)))
    (folder / ".gitignore").write_text("*\n")
    if path.is_dir():
        (folder / path.name).mkdir()
    return folder / path.name


def _write_config(home: ScratchHome, config: Config, agent: Agent, notes: Path, board: Path) -> None:
    """Write the copy's config. It lacks the agent's own instructions, or the copy would start real work."""
    files.write(home.root / "instructions.md", bundled.message("rehearsal"))
    table: dict[str, object] = {
        "harness": str(profile.for_agent(agent, config.home).path),
        "command": agent.command,
        "cwd": str(agent.cwd),
        "env": agent.env,
        "env_file": agent.env_file and str(agent.env_file),
        "ready": agent.ready,
        "hooks": agent.hooks,
        "notes": str(notes),
        "instructions": "instructions.md",
        "after_pickup": bundled.message("rehearsal"),
        "repos": [],
        "restart_at": "off",
        "recover_notes": False,
        "max_crashes": 1,
        **{name: f"{min(getattr(agent, name), LONGEST_TIMEOUT) * 1000:.0f}ms" for name in TIMEOUTS},
    }
    given = {name: value for name, value in table.items() if value is not None}
    files.write(
        home.root / "shiftlog.toml", tomlkit.dumps({"board": str(board), "agents": {agent.name: given}})
    )
