"""Reads one shift's notes on a thread, so that a disk which hangs holds up nothing else."""

from collections.abc import Callable

from shiftlog.shift.events import NotesReading
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work.notes_tracker import NotesTracker
from shiftlog.supervisor.work.shift import Shift
from shiftlog.system.threads import Lane, StillBusyError

NOTES_LIMIT = 120.0  # for one reading, of a file of up to 100 MB
_READ_NOTES = "read the notes"


class NotesFollower:
    def __init__(self, shift: Shift, faults: Faults, alerted: Callable[[], None]) -> None:
        self.lane = Lane()
        self._shift, self._faults, self._alerted = shift, faults, alerted
        self._tracker: NotesTracker | None = None

    def tracker(self) -> NotesTracker:
        """The tracker of the notes that the chat writes to. It is used on `lane` alone."""
        shift, agent = self._shift, self._shift.agent()
        if self._tracker is None or self._tracker.agent.notes != agent.notes:
            self._tracker = NotesTracker(shift.config, agent, shift.journal, shift.clock, self._alerted)
        self._tracker.moving_to = shift.configured.notes
        return self._tracker

    def is_behind(self) -> bool:
        """Whether the notes have changed since they were last read. This blocks."""
        return self._tracker is None or self._tracker.is_behind()

    async def read(self, state: State, patience: float) -> NotesReading | None:
        """The notes now.

        None if that fails, or takes longer than `patience`; other work goes on without it.
        """
        try:
            reading = await self.lane.run(
                lambda: self.tracker().reading(state.arrival), NOTES_LIMIT, patience=patience
            )
        except StillBusyError:
            return None
        except Exception as error:
            self._faults.failed(_READ_NOTES, error)
            return None
        self._faults.passed(_READ_NOTES)
        return reading
