"""What a home remembers of its backups, so that the next one knows what should be there."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from zlib import crc32

from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.journal import codec
from shiftlog.system import files

VERSION = 1
_FILE, _MARK = "backups.json", "backup-name"


@dataclass
class Record:
    version: int = VERSION
    expected: list[str] = field(default_factory=list)  # paths, from the home: see expected.py
    accepted: list[str] = field(default_factory=list)  # likewise: gone, and the owner has said it was meant
    outside: dict[str, list[str]] = field(default_factory=dict)  # files outside the home: an agent, its key
    made: list[str] = field(default_factory=list)  # dated names, in the order of making, whatever the clock
    disks: list[str] = field(default_factory=list)  # the mount points that backups have gone to
    restored_from: float | None = None  # when the backup was made that this home came out of
    unmarked_until: float = 0.0  # when this home last made a backup with no mark in it, as 0.2 did


def load(home: Home) -> Record:
    """The home's record. One that cannot be read is begun again, since a backup must still be made."""
    record = Record()
    with suppress(OSError, ValueError):
        if (home.state / _FILE).exists():
            record = codec.load(Record, (home.state / _FILE).read_text())
        else:
            record.unmarked_until = home.last_backup.stat().st_mtime
    if record.version > VERSION:
        raise ShiftlogError(
            f"{home.state / _FILE} was written by a newer shiftlog. Upgrade to make a backup."
        )
    return record


def save(home: Home, record: Record) -> None:
    files.write(home.state / _FILE, codec.dump(record))


def mark(home: Home) -> str:
    """The word that tells this home's backups from those of others.

    It is random, since a new home may have an old one's path, and a Mac's name changes with its network.
    """
    with suppress(OSError, ValueError):
        if not (home.state / _MARK).exists():
            home.make()
            files.write(home.state / _MARK, os.urandom(3).hex())
        if (word := (home.state / _MARK).read_text()).isalnum():
            return word
    return stand_in_mark(home)


def stand_in_mark(home: Home) -> str:
    """The mark of a home whose own cannot be written or read."""
    return f"{crc32(os.fsencode(f'{home.root} {home.root.stat().st_ino}')):08x}"
