"""How long a chat has really worked since its last entry."""

import time

from shiftlog.harness.chat import Sight
from shiftlog.shift.model import Activity

LONGEST_STEP = 5.0  # a busy chat is looked at every second; a longer gap is our stall, not its work
ANSWER_TIME = 120.0


class Effort:
    def __init__(self) -> None:
        self.steady_for = 0.0  # how long it has been seen at its present activity
        self._doing: tuple[object, float] = (None, 0.0)
        self._seconds = 0.0
        self._since: tuple[int, int] | None = None
        self._busy_at: float | None = None
        self._answering: tuple[float | None, float] | None = None

    def reminded(self, sight: Sight) -> None:
        """The turn that a reminder starts is not work, or one reminder could lead to the next."""
        self._answering = (sight.status.input_at, time.monotonic())

    def measure(self, sight: Sight, entries: int) -> float:
        now = time.monotonic()
        if self._since != (sight.status.shift, entries):
            self._since, self._seconds, self._busy_at = (sight.status.shift, entries), 0.0, None
        if self._answering and (
            self._answering[0] != sight.status.input_at or now - self._answering[1] > ANSWER_TIME
        ):
            self._answering = None
        if self._busy_at is not None and not self._answering:
            self._seconds += min(now - self._busy_at, LONGEST_STEP)
        if self._doing[0] != (sight.status.shift, sight.activity):
            self._doing = ((sight.status.shift, sight.activity), now)
        self.steady_for = now - self._doing[1]
        self._busy_at = now if sight.activity is Activity.BUSY else None
        return self._seconds
