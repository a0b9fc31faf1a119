"""Moments as they are written in a time zone."""

import time
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo


def zone(name: str | None) -> tzinfo:
    """The named zone, or the machine's."""
    if name:
        return ZoneInfo(name)
    import tzlocal  # `note` in a chat is always given a name, and must start quickly

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError):  # TZ holds a POSIX rule, or the system's settings disagree
        return timezone(timedelta(seconds=time.localtime().tm_gmtoff), time.localtime().tm_zone)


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
