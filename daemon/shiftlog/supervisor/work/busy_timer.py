"""How long a chat has really worked since its last entry."""

from shiftlog.harness.chat import ChatSnapshot
from shiftlog.terminal.activity import Activity

LONGEST_STEP = 5.0  # a busy chat is looked at every second; a longer gap is our stall, not its work
ANSWER_TIME = 120.0


class BusyTimer:
    def __init__(self) -> None:
        self._seconds = 0.0
        self._since: tuple[int, int] | None = None
        self._busy_at: float | None = None
        self._answering: tuple[float | None, float] | None = None

    def reminded(self, snapshot: ChatSnapshot, now: float) -> None:
        """Note that a reminder was typed. Its turn is not work, or one reminder could lead to the next."""
        self._answering = (snapshot.status.input_at, now)

    def measure(self, snapshot: ChatSnapshot, entries: int, now: float) -> float:
        if self._since != (snapshot.status.shift, entries):
            self._since, self._seconds, self._busy_at = (snapshot.status.shift, entries), 0.0, None
        if self._answering and (
            self._answering[0] != snapshot.status.input_at or now - self._answering[1] > ANSWER_TIME
        ):
            self._answering = None
        if self._busy_at is not None and not self._answering:
            self._seconds += min(now - self._busy_at, LONGEST_STEP)
        self._busy_at = now if snapshot.activity is Activity.BUSY else None
        return self._seconds
