"""Wall time for slots and stamps; awake time, with the boot it belongs to, for deadlines."""

import time
from datetime import datetime, tzinfo
from functools import cache
from typing import NamedTuple

from shiftlog.platform import host


class Now(NamedTuple):
    wall: float
    awake: float
    boot: str


def now() -> Now:
    # The monotonic clock is shared by all processes and stands still while the machine sleeps.
    return Now(time.time(), time.monotonic(), boot_id())


@cache
def boot_id() -> str:
    return host.boot_id()


def zone(name: str | None) -> tzinfo:
    """The named zone, or the machine's."""
    # Both are slow to load, and `note` and `status` need tzlocal only if no zone is named.
    if name:
        from zoneinfo import ZoneInfo

        return ZoneInfo(name)
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError):  # TZ holds a POSIX rule, or the system's settings disagree
        fixed = datetime.now().astimezone().tzinfo
        assert fixed is not None
        return fixed


def iso(at: float | None, tz: tzinfo) -> str | None:
    """A time for JSON."""
    if at is None:
        return None
    return datetime.fromtimestamp(at, tz).isoformat(timespec="milliseconds" if at % 1 else "seconds")


def stamp(at: float, tz: tzinfo) -> str:
    """A time for notes and messages: 2026-10-05 15:40:12 +01:00."""
    text = datetime.fromtimestamp(int(at), tz).isoformat(" ")
    return f"{text[:19]} {text[19:]}"


def midnight(at: float, tz: tzinfo) -> float:
    """The start of the day that `at` falls in."""
    return (
        datetime.fromtimestamp(at, tz).replace(hour=0, minute=0, second=0, microsecond=0, fold=0).timestamp()
    )
