"""All the workers of one shift, put together."""

from shiftlog.config.schema import Agent, Config
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work.busy_timer import BusyTimer
from shiftlog.supervisor.work.closer import Closer
from shiftlog.supervisor.work.courier import Courier
from shiftlog.supervisor.work.history_follower import HistoryFollower
from shiftlog.supervisor.work.notes_follower import NotesFollower
from shiftlog.supervisor.work.observer import Observer
from shiftlog.supervisor.work.shift import Services, Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.supervisor.work.starter import Starter
from shiftlog.terminal.client import HolderClient


class Crew:
    """The workers of one shift.

    Each shift gets new ones, so a thread that has hung holds up no later shift.
    """

    def __init__(
        self,
        services: Services,
        faults: Faults,
        holder: HolderClient,
        config: Config,
        agent: Agent,
        state: State,
    ) -> None:
        self.shift = shift = Shift(config, agent, state, services.journal, services.clock)
        self.chat = chat = ShiftChat(shift, holder)
        self.notes = notes = NotesFollower(shift, faults, services.changed)
        self.history = history = HistoryFollower(shift, chat, faults)
        busy_timer = BusyTimer()
        self.observer = Observer(shift, chat, notes, history, busy_timer, faults)
        self.courier = Courier(shift, chat, busy_timer)
        self.starter = Starter(shift, chat, notes, history)
        self.closer = Closer(shift, chat, notes, history, self.observer, services.installation)
