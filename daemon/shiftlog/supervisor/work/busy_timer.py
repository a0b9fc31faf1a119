"""How long a chat has really worked since its last entry."""

import time

from shiftlog.harness.chat import ChatSnapshot
from shiftlog.shift.model import Activity

LONGEST_STEP = 5.0  # a busy chat is looked at every second; a longer gap is our stall, not its work
ANSWER_TIME = 120.0


class BusyTimer:
    def __init__(self) -> None:
        self.steady_for = 0.0  # how long it has been seen at its present activity
        self._doing: tuple[object, float] = (None, 0.0)
        self._seconds = 0.0
        self._since: tuple[int, int] | None = None
        self._busy_at: float | None = None
        self._answering: tuple[float | None, float] | None = None

    def reminded(self, snapshot: ChatSnapshot) -> None:
        """The turn that a reminder starts is not work, or one reminder could lead to the next."""
        self._answering = (snapshot.status.input_at, time.monotonic())

    def measure(self, snapshot: ChatSnapshot, entries: int) -> float:
        now = time.monotonic()
        if self._since != (snapshot.status.shift, entries):
            self._since, self._seconds, self._busy_at = (snapshot.status.shift, entries), 0.0, None
        if self._answering and (
            self._answering[0] != snapshot.status.input_at or now - self._answering[1] > ANSWER_TIME
        ):
            self._answering = None
        if self._busy_at is not None and not self._answering:
            self._seconds += min(now - self._busy_at, LONGEST_STEP)
        if self._doing[0] != (snapshot.status.shift, snapshot.activity):
            self._doing = ((snapshot.status.shift, snapshot.activity), now)
        self.steady_for = now - self._doing[1]
        self._busy_at = now if snapshot.activity is Activity.BUSY else None
        return self._seconds
