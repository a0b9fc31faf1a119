"""An SQLite cache file. All that it holds can be rebuilt from other files."""

import os
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from shiftlog.system.sqlite import require_recent

T = TypeVar("T")


def use(path: str, schema: str, version: int, work: Callable[[sqlite3.Connection], T]) -> T:
    """Call `work` on the cache. One that is damaged, or of another version, is replaced.

    Raises OSError or sqlite3.OperationalError if it cannot be written, as in a sandbox.
    """
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    try:
        return _use(path, schema, version, work)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        os.unlink(path)
    return _use(path, schema, version, work)


def _use(path: str, schema: str, version: int, work: Callable[[sqlite3.Connection], T]) -> T:
    db = connect(path, schema, version)
    try:
        return work(db)
    except BaseException:
        db.close()
        raise


def connect(path: str, schema: str, version: int) -> sqlite3.Connection:
    require_recent()
    db = sqlite3.connect(path, timeout=60, isolation_level=None)
    db.row_factory = sqlite3.Row
    try:
        db.execute("PRAGMA synchronous = OFF")
        if db.execute("PRAGMA user_version").fetchone()[0] != version:
            db.execute("BEGIN IMMEDIATE")
            stored = db.execute("PRAGMA user_version").fetchone()[0]
            if stored not in (0, version):
                raise sqlite3.DatabaseError("another version")
            if stored == 0:
                for statement in (*schema.split(";"), f"PRAGMA user_version = {version}"):
                    db.execute(statement)
            db.execute("COMMIT")
        if path != ":memory:" and not os.access(path, os.W_OK):
            raise sqlite3.OperationalError("read-only")
    except sqlite3.Error:
        db.close()
        raise
    return db
