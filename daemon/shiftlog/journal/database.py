"""The SQLite file: opening, migrating, and one transaction at a time."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shiftlog.errors import ShiftlogError
from shiftlog.journal.schema import MIGRATIONS, VERSION


class JournalError(ShiftlogError):
    pass


class DamagedJournalError(JournalError):
    def __init__(self, path: Path, how: str) -> None:
        super().__init__(
            f"the journal {path} is damaged ({how}). Chats and notes are not affected. "
            "Restart the daemon: it sets the file aside and begins a new one."
        )


class Database:
    def __init__(self, path: Path, *, create: bool) -> None:
        """Without `create`, a journal that is not there reads as an empty one."""
        self.path = path
        self._lock = threading.RLock()
        with self._translated():
            on_disk = create or path.exists()
            self._connection = sqlite3.connect(
                path if on_disk else ":memory:", timeout=10, isolation_level=None, check_same_thread=False
            )
            try:
                self._migrate()
            except BaseException:
                self._connection.close()
                raise

    def _migrate(self) -> None:
        # NORMAL survives any crash of ours. A power cut can lose the last moments, and ends the chats too.
        self._connection.execute("PRAGMA synchronous = NORMAL")
        if self._version() == VERSION:
            return
        self._connection.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            if (version := self._version()) > VERSION:
                raise JournalError(f"{self.path} was written by a newer shiftlog. Upgrade to read it.")
            for script in MIGRATIONS[version:]:
                statement = ""
                for line in script.splitlines(keepends=True):  # executescript would commit
                    if sqlite3.complete_statement(statement := statement + line):
                        self._connection.execute(statement)
                        statement = ""
            self._connection.execute(f"PRAGMA user_version = {VERSION}")

    def _version(self) -> int:
        return int(self._connection.execute("PRAGMA user_version").fetchone()[0])

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def run(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, self._translated():
            return self._connection.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: list[tuple[Any, ...]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._translated():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._connection.execute("COMMIT")
            finally:
                self._connection.rollback()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
            ):
                raise DamagedJournalError(self.path, str(error)) from error
            if (room := os.statvfs(self.path.parent)).f_bavail * room.f_frsize < 1_000_000:
                raise JournalError(f"cannot use the journal {self.path}: the disk is full.") from error
            raise JournalError(f"cannot use the journal {self.path}: {error}.") from error
