"""Damage to backups and journals."""

import io
import sqlite3
import tarfile
from contextlib import closing

PAGE = 4096


def repacked(raw, change):
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(raw)) as old, tarfile.open(fileobj=packed, mode="w:gz") as new:
        for member in old:
            if content := change(member, old.extractfile(member).read()):
                member.size = len(content)
                new.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def damage_journal(path, part):
    """Overwrite the first page of a table, or with "header" that of the file."""
    with closing(sqlite3.connect(path)) as journal:
        journal.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        pages = dict(journal.execute("SELECT name, rootpage FROM sqlite_master")) | {"header": 1}
    with path.open("r+b") as file:
        file.seek((pages[part] - 1) * PAGE)
        file.write(b"\xff" * PAGE)
