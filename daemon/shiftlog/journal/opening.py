"""Opening the journal in order to write to it."""

import os
import time
from contextlib import suppress
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import DamagedJournalError
from shiftlog.journal.store import Journal
from shiftlog.system import locks

DAMAGED_KEPT = 3


def open_or_replace(path: Path) -> tuple[Journal, str | None]:
    """For the daemon, which must start even if the file is damaged: the journal, and any news of that."""
    journal = None
    try:
        journal = Journal(path, own=True)
        if journal.db.read("PRAGMA quick_check(1)") == [("ok",)]:
            journal.agents()
            return journal, None
    except DamagedJournalError:
        pass
    if journal:
        journal.db.close()
    aside = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}.db")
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
    journal = Journal(path, own=True)
    journal.incidents.open(None, IncidentKind.JOURNAL_DAMAGED, message, time.time())
    return journal, message


def open_for_command(home: Home) -> Journal:
    """For a command that writes. With no daemon running, it makes or migrates the journal as one would."""
    journal = Journal(home.journal)
    if not journal.db.is_copy:
        return journal
    journal.db.close()
    home.make()
    if (lock := locks.claim(home.daemon_lock)) is not None:
        try:
            return Journal(home.journal, own=True)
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
