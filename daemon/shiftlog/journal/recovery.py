"""Opening the journal for the daemon, which must start even if the file is damaged."""

import time
from contextlib import suppress
from pathlib import Path

from shiftlog.journal.database import DamagedJournalError
from shiftlog.journal.store import Journal
from shiftlog.shift.effects import Alert

DAMAGED_KEPT = 3


def open_or_replace(path: Path) -> tuple[Journal, str | None]:
    """The journal, and what to tell the person if it had to be replaced."""
    journal = None
    try:
        journal = Journal(path, create=True)
        if journal.db.run("PRAGMA quick_check(1)") == [("ok",)]:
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
    journal = Journal(path, create=True)
    journal.add_alert(None, Alert("journal-damaged", message), time.time())
    return journal, message
