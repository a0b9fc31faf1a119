"""What the work on one shift shares."""

from collections.abc import Callable
from typing import NamedTuple

from shiftlog.config.schema import Agent, Config
from shiftlog.harness import environment, settings
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.harness.launcher import Launcher
from shiftlog.harness.settings import ShiftSetup
from shiftlog.history.recorder import Recorder, Summary
from shiftlog.journal.store import Journal
from shiftlog.masking.redaction import Redactor
from shiftlog.shift.events import ChatMemory, NotesReading
from shiftlog.shift.model import BETWEEN_SHIFTS, WITH_CHAT
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.checks.installation import Installation
from shiftlog.supervisor.work.busy_timer import BusyTimer
from shiftlog.supervisor.work.notes_tracker import NotesTracker
from shiftlog.system.threads import Lane, StillBusyError
from shiftlog.terminal.client import HolderClient

NOTES_LIMIT = 120.0  # for one reading, of a file of up to 100 MB
_READ_NOTES = "read the notes"


class Services(NamedTuple):
    """What the daemon lends to every runner."""

    journal: Journal
    installation: Installation
    changed: Callable[[], None]  # any thread may call this, when there may be news for the daemon


class ShiftContext:
    """Each shift gets a new one, so a thread that has hung in the last holds up nothing in the next.

    `tracker` is used on `notes_lane` alone. `chat` and `busy_timer` are used on `chat_lane` alone.
    `recorder` is used on `history_lane` alone.
    """

    def __init__(
        self, services: Services, faults: Faults, config: Config, agent: Agent, state: State
    ) -> None:
        self.services, self.journal, self.faults = services, services.journal, faults
        self.config, self.configured = config, agent  # both are replaced at a reload
        self.name, self.number = agent.name, state.shift
        self.holder = HolderClient(config.home, agent.name)
        self.notes_lane, self.chat_lane, self.process_lane = Lane(), Lane(), Lane()
        self.history_lane = Lane()
        self.busy_timer = BusyTimer()
        self.frozen: ShiftSetup | None = None
        self.launcher: Launcher | None = None  # from Prepare, for Launch
        self.snapshot: ChatSnapshot | None = None  # the latest
        self.seen_alive_at: float | None = None
        self.woken_after: float | None = -1.0  # the time of the last input when the chat was last woken
        self.terminated_at: float | None = None  # when it was found ended by a TERM that was not ours
        self.context_gauge: tuple[int | None, int | None] | None = None  # as last journalled
        self.summary, self.memory, self.history_is_behind = Summary(), ChatMemory(), False  # as last recorded
        self.objected_for: list[
            tuple[int, int] | None
        ] = []  # the occasion of the hook's objection, once known
        self.timers_named: dict[int, list[str]] = {}  # by the seed of each handover
        self.waits_for: str | None = None  # the agent whose chat has the notes file that this shift needs
        self.bad_wrapper: str | None = None  # empty once it is known that there is none
        self.refusal = ""  # why a message was last not typed, so that it is logged once
        self.next_version: str | None = None  # of the harness, from the Check that ends this shift
        self.known_version: str | None = None  # from the Check that ended the one before
        self.follows_a_sweep = False  # this daemon saw the last shift's processes gone
        self._first_state = state
        self._tracker: NotesTracker | None = None
        self._chat: Chat | None = None
        self._recorder: Recorder | None = None
        self._secrets: dict[str, str] = {}
        self._redactor = Redactor({})

    def settings(self) -> ShiftSetup | None:
        """Blocks. None if no chat was started in this shift, or it is over."""
        state = self._first_state
        if self.frozen is None and state.phase not in BETWEEN_SHIFTS:
            self.frozen = settings.stored(self.journal, self.name, self.number)
        if self.frozen is None and state.phase in WITH_CHAT:
            self.frozen = adopt(self.config, self.configured, self.journal, state)
        return self.frozen

    def agent(self) -> Agent:
        """Blocks. The agent as this shift's chat knows it."""
        frozen = self.settings()
        return frozen.settings.applied_to(self.configured) if frozen else self.configured

    def tracker(self) -> NotesTracker:
        agent = self.agent()
        if self._tracker is None or self._tracker.agent.notes != agent.notes:
            self._tracker = NotesTracker(self.config, agent, self.journal, self.services.changed)
        self._tracker.moving_to = self.configured.notes
        return self._tracker

    def notes_are_unread(self) -> bool:
        """Blocks. Whether the notes have changed since they were last read."""
        return self._tracker is None or self._tracker.is_behind()

    def chat(self) -> Chat | None:
        if self._chat is None and (frozen := self.settings()):
            self._chat = Chat(self.config.home, self.name, frozen)
        return self._chat

    def recorder(self) -> Recorder | None:
        if self._recorder is None and (frozen := self.settings()):
            self._recorder = Recorder(
                self.config, self.configured, frozen, self.number, self.journal, self.redactor
            )
        if self._recorder:
            self._recorder.agent = self.configured
        return self._recorder

    def redactor(self) -> Redactor:
        """Blocks. A key that has been replaced is still taken out, since the live chat has it."""
        if (secrets := self._secrets | environment.secret_values(self.config)) != self._secrets:
            self._secrets, self._redactor = secrets, Redactor(secrets)
        return self._redactor

    def redact(self, text: str) -> str:
        return self.redactor()(text)

    async def read_notes(self, state: State, patience: float) -> NotesReading | None:
        """None if that fails, or takes longer than `patience`. Other work goes on without it."""
        try:
            reading = await self.notes_lane.run(
                lambda: self.tracker().reading(state.arrival), NOTES_LIMIT, patience=patience
            )
        except StillBusyError:
            return None
        except Exception as error:
            self.faults.failed(_READ_NOTES, error)
            return None
        self.faults.passed(_READ_NOTES)
        return reading


def adopt(config: Config, agent: Agent, journal: Journal, state: State) -> ShiftSetup:
    """Freeze the settings of a chat that was started without that."""
    pid = state.chat.pid
    if pid is None and (status := HolderClient(config.home, agent.name).status()):
        pid = status.pid
    frozen = settings.work_out(config, agent, state.shift, pid, state.chat.began_at or 0.0)
    settings.save(journal, agent.name, state.shift, frozen)
    return frozen
