"""Moving closed records to the yearly archive, and reopened ones back out of it."""

import os
import re
import sqlite3
import time
from pathlib import Path
from sqlite3 import Row

from shiftlog.book.cache import queries
from shiftlog.book.place import Place

AFTER = 30 * 86400


def move_records(db: sqlite3.Connection, place: Place, closed_by: float) -> bool:
    """Archive what was closed by that time, and bring back what is open.

    Returns whether any file moved.
    """
    last_day = time.strftime("%Y-%m-%d", time.localtime(closed_by))
    closed = queries.select(db, "state = 'closed' AND substr(closed, 1, 10) <= ?", last_day)
    moved = [_put_away(place, row) for row in closed]
    reopened = queries.select(db, f"{queries.OPEN} AND path GLOB '*/archive/[0-9]*'")
    moved += [_bring_back(place, row) for row in reopened]
    return any(moved)


def _put_away(place: Place, row: Row) -> bool:
    path, archive = Path(row["path"]), Path(place.audience_folders[row["audience"]], "archive")
    if not re.match(r"\d{4}-", row["closed"]) or path.is_relative_to(archive):
        return False
    return _move(path, archive / row["closed"][:4])


def _bring_back(place: Place, row: Row) -> bool:
    path, top = Path(row["path"]), Path(place.audience_folders[row["audience"]])
    if not path.is_relative_to(top / "archive"):
        return False
    return _move(path, top / f"{row['type']}s")


def _move(path: Path, folder: Path) -> bool:
    """Move a record with its cold log and its folder of files, unless that would overwrite something."""
    parts = [part for part in (path.with_suffix(".log.md"), path.with_suffix(""), path) if part.exists()]
    if not os.access(path.parent, os.W_OK) or any((folder / part.name).exists() for part in parts):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        part.rename(folder / part.name)
    return True
