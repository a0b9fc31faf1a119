"""An agent's history on disk: a file for each shift, in agents/NAME/history/."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from shiftlog.history import markdown
from shiftlog.history.events import Event

AGENT_LIMIT = 500_000_000  # bytes. Past this, the oldest shifts go
UNREAD_SHIFTS = 5  # with work in them: the most that a seed looks back over, if chats keep failing to sign
_SLIGHT = 20_000  # bytes. A larger file counts as work, since screens do not show whether they are
_NAME = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z-shift-(\d+)\.md")


class ShiftFile(NamedTuple):
    path: Path
    shift: int

    def events(self, offset: int = 0) -> list[Event]:
        """The file's events from byte `offset` on, in the order in which they were written."""
        with open(self.path, "rb") as file:
            file.seek(offset)
            return list(markdown.parse(file.read(), self.shift))


def file_name(shift: int, began_at: float) -> str:
    """The name of a shift's file. Names sort by time, since a replaced journal numbers shifts anew."""
    return f"{datetime.fromtimestamp(began_at, UTC):%Y-%m-%dT%H%M%SZ}-shift-{shift}.md"


def shift_of(name: str) -> int | None:
    match = _NAME.fullmatch(name)
    return int(match[1]) if match else None


def shift_files(folder: Path) -> list[ShiftFile]:
    """The shifts' files in `folder`, oldest first."""
    names = os.listdir(folder) if folder.is_dir() else []
    files = [ShiftFile(folder / name, shift) for name in names if (shift := shift_of(name)) is not None]
    return sorted(files, key=lambda file: (file.path.name.partition("Z")[0], file.shift))


def in_time_order(events: list[Event]) -> list[Event]:
    """The events sorted by stamp.

    A file's order differs: an action is stamped at its start, written at its end.
    """
    return sorted(events, key=lambda event: event.at)


def since(folder: Path, start: float) -> list[Event]:
    """The events of each shift that has been written to from `start` on."""
    files = (file for file in shift_files(folder) if file.path.stat().st_mtime >= start - 1)
    return [event for file in files for event in file.events()]


def since_mark(folder: Path, mark: Sequence[str]) -> tuple[list[Event], list[str], int]:
    """The events after `mark`, a mark for the present end, and how many shifts after `mark` are too far back.

    Chats that did nothing do not count, or a crash loop would push the last day's work out of the seed.
    """
    files = shift_files(folder)
    if not files:
        return [], [], 0
    names, end = [file.path.name for file in files], files[-1].path.stat().st_size
    first, offset = (names.index(mark[0]), int(mark[1])) if mark and mark[0] in names else (0, 0)
    shifts, worked, index = list[list[Event]](), 0, len(files)
    while index > first and worked < UNREAD_SHIFTS:
        index -= 1
        shifts.append(in_time_order(files[index].events(offset if index == first else 0)))
        worked += any(event.is_work for event in shifts[-1]) or files[index].path.stat().st_size > _SLIGHT
    unread = [file for file in files[first:index] if file is not files[first] or file.events(offset)]
    events = [event for shift in reversed(shifts) for event in shift]
    return events, [names[-1], str(end)], len(unread) if mark else 0


def prune(folder: Path, before: float) -> None:
    """Remove shifts that were last written `before`, or are past the limit. The latest two stay."""
    total = 0
    for age, file in enumerate(reversed(shift_files(folder))):
        with suppress(FileNotFoundError):
            stat = file.path.stat()
            total += stat.st_size
            if age >= 2 and (stat.st_mtime < before or total > AGENT_LIMIT):
                file.path.unlink()
