"""One agent's shift: which it is, and the settings that its chat was started with."""

from collections.abc import Callable
from typing import NamedTuple

from shiftlog.agenda.agenda import Agenda
from shiftlog.config.schema import Agent, Config
from shiftlog.harness import settings
from shiftlog.harness.settings import ShiftSetup
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages import wording
from shiftlog.shift.model import BETWEEN_SHIFTS, WITH_CHAT
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.installation import Installation
from shiftlog.terminal.client import HolderClient
from shiftlog.times.clock import Clock


class Services(NamedTuple):
    """What the daemon lends to every runner."""

    journal: Journal
    clock: Clock
    installation: Installation
    changed: Callable[[], None]  # any thread may call this, when there may be news for the daemon


class Shift:
    """One shift of one agent, with its config and its frozen settings. Every method blocks."""

    def __init__(self, config: Config, agent: Agent, state: State, journal: Journal, clock: Clock) -> None:
        self.name, self.number = agent.name, state.shift
        self.config, self.configured = config, agent  # both are replaced at a reload
        self.journal, self.clock = journal, clock
        self.frozen: ShiftSetup | None = None
        self._first_state = state

    def setup(self) -> ShiftSetup | None:
        """What the shift's chat was started with.

        None if no chat was started in this shift, or it is over.
        """
        state = self._first_state
        if self.frozen is None and state.phase not in BETWEEN_SHIFTS:
            self.frozen = settings.stored(self.journal, self.name, self.number)
        if self.frozen is None and state.phase in WITH_CHAT:
            status = HolderClient(self.config.home, self.name).status()
            self.adopt(status.pid if status else None, state.chat.began_at or 0.0)
        return self.frozen

    def adopt(self, pid: int | None, began_at: float) -> None:
        """Freeze the settings of a live chat that the journal knows nothing of."""
        self.frozen = settings.work_out(self.config, self.configured, self.number, pid, began_at)
        settings.save(self.journal, self.name, self.number, self.frozen)

    def agent(self) -> Agent:
        """The agent as this shift's chat knows it."""
        setup = self.setup()
        return setup.settings.applied_to(self.configured) if setup else self.configured

    def agenda(self) -> Agenda:
        return Agenda(self.config.home, self.name, self.agent().notes, self.config.zone)

    def for_history(self, text: str) -> str:
        """What the history may keep of a message."""
        return mask(text) if self.configured.history else wording.only_the_tag(text)
