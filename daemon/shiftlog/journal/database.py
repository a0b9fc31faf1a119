"""The SQLite file: opening it, migrating it, and transactions.

Reads and writes have a connection each, so a write that has to wait holds up no read.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from shiftlog.errors import ShiftlogError
from shiftlog.journal.migrations import MIGRATIONS, VERSION
from shiftlog.system.sqlite import require_recent

LOCK_WAIT = 5.0


class JournalError(ShiftlogError):
    pass


class LockedJournalError(JournalError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"cannot write the journal {path}: another program has it locked.")


class DamagedJournalError(JournalError):
    def __init__(self, path: Path, how: str) -> None:
        super().__init__(
            f"the journal {path} is damaged ({how}). Chats and notes are not affected. "
            "Restart the daemon: it sets the file aside and begins a new one."
        )


class Database:
    def __init__(self, path: Path, *, owner: str | None) -> None:
        """Open the file. Whoever holds the daemon's lock gives the owner's name, and may make or migrate it.

        Anyone else gets a private copy of a file that is missing or older, since an older daemon may
        be using it.
        """
        self.path, own = path, owner is not None
        self.is_copy = False
        self._write_failure: str | None = None
        self._damage: str | None = None
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        self._writing_thread: int | None = None
        with self._translated():
            self._writer = self._reader = _connect(path if own or path.exists() else "")
            try:
                self._bring_up_to_date(owner)
            except BaseException:
                self._writer.close()
                raise
            if own:
                self._reader = _connect(path)

    def _bring_up_to_date(self, owner: str | None) -> None:
        own = owner is not None
        version = int(self._writer.execute("PRAGMA user_version").fetchone()[0])
        if version > VERSION:
            raise JournalError(f"{self.path} was written by a newer shiftlog. Upgrade to read it.")
        if version < VERSION and not own:
            with closing(self._writer) as original:
                self._writer = self._reader = _connect("")
                original.backup(self._writer)
            self.is_copy = True
        if not own:
            self._read_lock = self._write_lock
        if version < VERSION:
            self._writer.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                for migrate in MIGRATIONS[version:]:
                    migrate(self._writer, owner)
                self._writer.execute(f"PRAGMA user_version = {VERSION}")

    @property
    def failure(self) -> str | None:
        """Why the file cannot be relied on: the latest write failed, or damage has been found."""
        return self._damage or self._write_failure

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def copy_to(self, path: Path) -> None:
        """Copy the file as it is at one moment, whoever is writing."""
        with self._translated(), self._read_lock, closing(sqlite3.connect(path)) as copy:
            self._reader.backup(copy)

    def read(self, sql: str, *values: Any) -> list[Any]:
        """The rows of a query. Inside a transaction, it sees what the transaction has written."""
        with self._translated():
            if self._writing_thread == threading.get_ident():
                return self._writer.execute(sql, values).fetchall()
            with self._read_lock:
                return self._reader.execute(sql, values).fetchall()

    def write(self, sql: str, *values: Any) -> list[Any]:
        """Run one statement, and return the rows of its RETURNING clause."""
        with self.transaction():
            return self._writer.execute(sql, values).fetchall()

    def write_many(self, sql: str, rows: list[tuple[Any, ...]]) -> None:
        with self.transaction():
            self._writer.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A block whose writes all happen, or none. One inside another is part of the outer one."""
        if self._writing_thread == threading.get_ident():
            yield
            return
        try:
            with self._translated(), self._sole_writer():
                changes = self._writer.total_changes
                self._writer.execute("BEGIN IMMEDIATE")
                try:
                    yield
                    self._writer.execute("COMMIT")
                finally:
                    self._writer.rollback()
                if self._writer.total_changes > changes:  # even a full disk takes a write of nothing
                    self._write_failure = None
        except JournalError as error:
            self._write_failure = str(error)
            raise

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        if not self._write_lock.acquire(timeout=LOCK_WAIT):
            raise LockedJournalError(self.path)
        self._writing_thread = threading.get_ident()
        try:
            yield
        finally:
            self._writing_thread = None
            self._write_lock.release()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                damage = DamagedJournalError(self.path, str(error))
                self._damage = str(damage)
                raise damage from error
            if code == sqlite3.SQLITE_BUSY:
                raise LockedJournalError(self.path) from error
            if (room := os.statvfs(self.path.parent)).f_bavail * room.f_frsize < 1_000_000:
                raise JournalError(f"cannot use the journal {self.path}: the disk is full.") from error
            raise JournalError(f"cannot use the journal {self.path}: {error}.") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    """A connection. An empty path is a private, temporary database."""
    require_recent()
    connection = sqlite3.connect(path, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False)
    # NORMAL survives any crash of ours. A power cut can lose the last moments, and ends the chats too.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection
