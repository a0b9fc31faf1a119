"""Opening the journal in order to write to it."""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import salvage
from shiftlog.journal.database import DamagedJournalError
from shiftlog.journal.store import Journal
from shiftlog.system import locks

DAMAGED_KEPT = 3
_PARTS = ("-shm", "-wal", "")  # the endings of the files of one database


def open_or_replace(config: Config, now: float) -> tuple[Journal, str | None]:
    """The daemon's journal, and any news of damage to it. The daemon must start even then."""
    journal = None
    with suppress(DamagedJournalError, UnicodeDecodeError):  # SQLite's complaint may quote the damage
        if not is_lost(config.home):
            journal = Journal(config.home.journal, owner=config.owner_name)
            check(journal)
            return journal, None
    if journal:
        journal.db.close()
    news = replace(config, now)
    return Journal(config.home.journal, owner=config.owner_name), news


def check(journal: Journal) -> None:
    """Raise DamagedJournalError unless the journal is sound."""
    if journal.db.read("PRAGMA quick_check(1)") != [("ok",)]:
        raise DamagedJournalError(journal.db.path, "a page cannot be read")
    journal.agents()


def is_lost(home: Home) -> bool:
    """Whether the journal is gone or empty, though a chat has run in this home."""
    is_blank = not home.journal.exists() or not home.journal.stat().st_size
    return is_blank and any(home.holder_lock(path.name).exists() for path in home.state.glob("agents/*"))


def replace(config: Config, now: float) -> str:
    """Set a damaged journal aside, begin a new one with what waited in it, and return the news.

    The new one is finished first, so a daemon that is killed meanwhile begins again.
    """
    path = config.home.journal
    new = path.with_name("new-journal.db")
    aside = path.with_name(f"damaged-{datetime.fromtimestamp(now, config.zone):%Y%m%d-%H%M%S}.db")
    for part in _PARTS:
        Path(f"{new}{part}").unlink(missing_ok=True)
    what = f"was damaged. It is now {aside}" if path.exists() else "was gone"
    news = (
        f"The journal {what}, and a new one has been begun. {salvage.rebuild(config, path, new, now)} "
        "Running chats and all notes are untouched. The audit starts afresh."
    )
    with Journal(new, owner=config.owner_name) as journal:
        journal.incidents.open(None, IncidentKind.JOURNAL_DAMAGED, news, now)
    for old in sorted(path.parent.glob("damaged-*.db"))[: 1 - DAMAGED_KEPT]:
        for part in _PARTS:
            Path(f"{old}{part}").unlink(missing_ok=True)
    for part in _PARTS:
        with suppress(FileNotFoundError):
            Path(f"{path}{part}").rename(f"{aside}{part}")
    new.rename(path)
    return news


def open_for_command(config: Config) -> Journal:
    """The journal for a command that writes. With no daemon running, it is made or migrated as one would."""
    home = config.home
    journal = Journal(home.journal)
    if not journal.db.is_copy:
        return journal
    journal.db.close()
    home.make()
    if (lock := locks.claim(home.daemon_lock)) is not None:
        try:
            return Journal(home.journal, owner=config.owner_name)
        finally:
            os.close(lock)
    time.sleep(1)  # a daemon that has only just started is about to migrate it
    journal = Journal(home.journal)
    if journal.db.is_copy:
        journal.db.close()
        raise ShiftlogError(
            "the daemon is older than this command. Restart it, which disturbs no chat: "
            "`shiftlog service restart`."
        )
    return journal
