"""The names of backups, and which of a folder's are kept. Other homes and machines may share the folder.

A name has the date that the clock gave, which may have been wrong. So the order is that of the home's record.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path

from shiftlog.backups import record
from shiftlog.home import Home

KEPT = 7
_SUFFIX, _INCOMPLETE = ".tar.gz", ".incomplete"
_DATED = re.compile(r"shiftlog-(\w+)-(\d{4}-\d\d-\d\d)(?:\.incomplete)?(?:\.\d+)?\.tar\.gz")
_JUMP = 2  # days between two backups, past which the clock is doubted


def dated(home: Home, at: float) -> str:
    """The name of the day's backup. A second one replaces the first, so retries cannot fill the disk."""
    return f"shiftlog-{record.mark(home)}-{_day_at(at)}{_SUFFIX}"


def beside(path: Path, *, is_whole: bool) -> Iterator[Path]:
    """The names for a backup that may not take the place of `path`, without end."""
    suffix = _SUFFIX if path.name.endswith(_SUFFIX) else path.suffix
    stem = path.name.removesuffix(suffix) + ("" if is_whole else _INCOMPLETE)
    if not is_whole:
        yield path.with_name(f"{stem}{suffix}")
    yield from (path.with_name(f"{stem}.{number}{suffix}") for number in count(2))


def latest_whole(home: Home, folder: Path) -> Path | None:
    names = _in_order(_of_home(home, folder), record.load(home).made)
    return next((folder / name for name in reversed(names) if _INCOMPLETE not in name), None)


def is_due(home: Home, folder: Path, now: float) -> bool:
    """Whether a backup is needed: it is, unless the last that was made is whole, today's and still there."""
    return not any(
        _INCOMPLETE not in name and _day(name) == _day_at(now) and 0 <= now - path.stat().st_mtime < 86400
        for name in record.load(home).made[-1:]
        if (path := folder / name).is_file()
    )


def rotate(home: Home, folder: Path, now: float, *, has_new_whole: bool) -> None:
    """Remove this home's old backups. A whole one goes only if a whole one has just been made."""
    for name in surplus(_of_home(home, folder), record.load(home).made, now):
        if has_new_whole or _INCOMPLETE in name:
            (folder / name).unlink()


def surplus(names: Sequence[str], made: Sequence[str], now: float) -> list[str]:
    """The backups that are no longer needed. `made` is the order in which they were made, as far as is known.

    The last seven whole ones stay. One that is dated in the future takes none of those places, and nor does
    one with gaps. Right after the date has jumped, twice as many stay.
    """
    days = [date.fromisoformat(day) for day in dict.fromkeys(map(_day, reversed(made)))][:2]
    has_jumped = len(days) == 2 and not 0 < (days[0] - days[1]).days <= _JUMP
    ordered, kept = _in_order(names, made), 2 * KEPT if has_jumped else KEPT
    whole = [name for name in ordered if _INCOMPLETE not in name]
    past = [name for name in whole if _day(name) <= _day_at(now)]
    return [name for name in ordered if name not in (*ordered[-kept:], *whole[-kept:], *past[-kept:])]


def _of_home(home: Home, folder: Path) -> list[str]:
    mark = record.mark(home)
    return [
        path.name for path in folder.glob("*") if (match := _DATED.fullmatch(path.name)) and match[1] == mark
    ]


def _in_order(names: Sequence[str], made: Sequence[str]) -> list[str]:
    """The names, oldest first. Those that the record lacks come before the others."""
    return sorted(names, key=lambda name: (made.index(name) if name in made else -1, name))


def _day(name: str) -> str:
    return _DATED.sub(r"\2", name)


def _day_at(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}"
