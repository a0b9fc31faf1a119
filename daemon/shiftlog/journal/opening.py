"""Opening the journal in order to write to it."""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import DamagedJournalError
from shiftlog.journal.store import Journal
from shiftlog.system import locks

DAMAGED_KEPT = 3


def open_or_replace(config: Config, now: float) -> tuple[Journal, str | None]:
    """The daemon's journal, and any news of damage to it. The daemon must start even then."""
    path, journal = config.home.journal, None
    try:
        journal = Journal(path, owner=config.owner_name)
        if journal.db.read("PRAGMA quick_check(1)") == [("ok",)]:
            journal.agents()
            return journal, None
    except DamagedJournalError:
        pass
    if journal:
        journal.db.close()
    aside = path.with_name(f"damaged-{datetime.fromtimestamp(now, config.zone):%Y%m%d-%H%M%S}.db")
    for suffix in ("-shm", "-wal", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
    for old in sorted(path.parent.glob("damaged-*.db"))[:-DAMAGED_KEPT]:
        for part in path.parent.glob(f"{old.name}*"):
            part.unlink()
    message = (
        f"The journal was damaged. It is now {aside}, and a new one has been begun. Running chats and all "
        "notes are untouched. The audit starts afresh, and agents that were stopped will start."
    )
    journal = Journal(path, owner=config.owner_name)
    journal.incidents.open(None, IncidentKind.JOURNAL_DAMAGED, message, now)
    return journal, message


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
