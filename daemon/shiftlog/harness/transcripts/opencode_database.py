"""The source of rows for OpenCode, which keeps all its sessions in one SQLite file. That is only read.

A transcript is named DATABASE/SESSION. Its rows are the session's events, which are never changed, unlike
its messages. An offset is the number of the next event.
"""

import glob
import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from shiftlog.harness.transcripts.facts import ROW_LIMIT, UNREADABLE, Row, StoredRow

_EARLIEST = 1e9  # seconds. A smaller number is no time, and would make its row pass for an old copy
_WITH_THE_MARK = """
    SELECT id FROM session WHERE time_updated >= ? AND parent_id IS NULL AND EXISTS (
        SELECT 1 FROM part WHERE session_id = session.id
        AND json_extract(data, '$.type') = 'text' AND instr(json_extract(data, '$.text'), ?)
    ) ORDER BY time_created"""
_EVENTS = """
    SELECT seq, type, CASE WHEN length(data) < ? THEN CAST(data AS BLOB) ELSE '' END
    FROM event WHERE aggregate_id = ? AND seq >= ? ORDER BY seq"""


def query(database: str, statement: str, *values: object) -> Iterator[Any]:
    """The rows of a result. Raises OSError if the database cannot be read, as for any other transcript."""
    try:
        address = f"{Path(database).absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, timeout=1.0)) as connection:
            yield from connection.execute(statement, values)
    except sqlite3.Error as error:
        raise OSError(f"{database}: {error}") from None


def find(pattern: str, since: float, mark: str, known: Collection[str]) -> str | None:
    for database in sorted(glob.glob(pattern)):
        with suppress(OSError):
            for (session,) in list(query(database, _WITH_THE_MARK, since * 1000, mark)):
                if (transcript := os.path.join(database, session)) not in known:
                    return str(transcript)
    return None


def listed(pattern: str) -> dict[str, float]:
    return {
        os.path.join(database, session): updated / 1000
        for database in glob.glob(pattern)
        for session, updated in query(database, "SELECT id, time_updated FROM session")
    }


def matching(pattern: str) -> list[str]:
    databases, session = os.path.split(pattern)
    return [os.path.join(database, session) for database in glob.glob(databases)]


def exists(transcript: str) -> bool:
    database, session = os.path.split(transcript)
    with suppress(OSError):
        return bool(list(query(database, "SELECT 1 FROM session WHERE id = ?", session)))
    return False


def rows(transcript: str, offset: int) -> Iterator[StoredRow]:
    database, session = os.path.split(transcript)
    for number, kind, data in query(database, _EVENTS, ROW_LIMIT, session, offset):
        yield StoredRow(*_parsed(kind, data), len(data), number + 1)


def _parsed(kind: str, data: bytes) -> tuple[Row, float | None]:
    """A row and its time, as far as they can be read."""
    row: Row = {}
    with suppress(*UNREADABLE):
        event = json.loads(data)
        row = {"type": kind, "data": event}
        at = (event["time"] if "time" in event else max(event["info"]["time"].values())) / 1000
        return row, at if at > _EARLIEST else None
    return row, None
