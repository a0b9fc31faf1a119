"""The oldest SQLite that will do."""

import sqlite3

from shiftlog.errors import ShiftlogError

OLDEST = (3, 35)  # for RETURNING, and DROP COLUMN


def require_recent() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        raise ShiftlogError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and shiftlog needs 3.35 or later. "
            "Install it with a newer Python, such as one from `uv python install`."
        )
