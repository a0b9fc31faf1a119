"""The one clock. Each command and the daemon make one, and pass it to whatever needs the time.

Wall time is for slots and stamps. Awake time is for deadlines: it stands still while the machine sleeps, is
the same in every process, and means nothing after a reboot.
"""

import time
from typing import NamedTuple

from shiftlog.platform import host


class Now(NamedTuple):
    wall: float
    awake: float
    boot: str


class Clock:
    """The machine's clock. A test passes one that it advances itself."""

    def wall(self) -> float:
        return time.time()

    def awake(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> Now:
        return Now(self.wall(), self.awake(), host.boot_id())
