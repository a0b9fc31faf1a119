"""The journal's copy for a backup. One is made whatever state the journal and its disk are in."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shiftlog.errors import cause
from shiftlog.harness import settings
from shiftlog.home import Home
from shiftlog.journal import opening
from shiftlog.journal.database import DamagedJournalError, JournalError
from shiftlog.journal.store import Journal


@dataclass
class JournalCopy:
    """The copy, and what it says of the files that should be there."""

    path: Path
    fault: str | None = None  # why it is not whole
    agents: list[str] = field(default_factory=list)  # those that have left the config too
    notes: dict[str, Path] = field(default_factory=dict)  # of each agent's latest shift
    on_shift: list[str] = field(default_factory=list)
    has_posts: bool = False


def make(home: Home, path: Path) -> JournalCopy:
    """Copy the journal to `path`, which is on the backup's disk, since the home's may be full."""
    copy = JournalCopy(path)
    path.touch()
    try:
        if opening.is_lost(home):
            raise JournalError(f"{home.journal} is gone or empty")
        _copy(home, path)
        with Journal(path) as journal:
            opening.check(journal)
            copy.agents, copy.on_shift = list(journal.agents()), list(journal.shifts.all_open())
            copy.notes = {
                name: last.notes for name in copy.agents if (last := settings.latest(journal, name))
            }
            copy.has_posts = journal.posts_seen.has_any()
    except (DamagedJournalError, ValueError):
        copy.fault = (
            f"{home.journal} is damaged. It is in the backup as it is, and `restore` saves what it can"
        )
    except (JournalError, OSError) as error:
        copy.fault = cause(error).replace(str(path), str(home.journal))
    return copy


def _copy(home: Home, path: Path) -> None:
    try:
        with Journal(home.journal) as journal:
            journal.db.copy_to(path)
    except (JournalError, ValueError):
        # SQLite opens no file with a damaged start, and none on a disk that cannot take its shared memory.
        # Then nobody is writing to it either, so its bytes will do.
        shutil.copyfile(home.journal, path)
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{home.journal}-wal", f"{path}-wal")
