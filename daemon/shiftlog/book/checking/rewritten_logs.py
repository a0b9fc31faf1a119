"""Logs only grow. Each is compared with git's last commit, or outside git with the cache's memory."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shiftlog import git, text
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, record
from shiftlog.errors import ShiftlogError
from shiftlog.notes import reader


def rewritten(book: Notebook) -> Iterator[str]:
    """The ids of records that have lost or changed an entry."""
    folder = Path(book.place.folder)
    try:
        changed = git.run(
            folder,
            "diff",
            "HEAD",
            "--name-only",
            "--relative",
            "--no-renames",
            "--diff-filter=MD",
            "-z",
            "--",
            ".",
        )
        names = {
            os.fsdecode(name).replace(".log.md", ".md")
            for name in changed.raw.split(b"\0")
            if name.endswith(b".md")
        }
        tracked = set(
            os.fsdecode(git.run(folder, "ls-tree", "-r", "--name-only", "-z", "HEAD").raw).split("\0")
        )
    except git.GitError:
        names, tracked = set(), set()
    for name in sorted(names):
        with suppress(ShiftlogError):
            old = record.parse(_committed(folder, name), folder / name, "project")
            cold = f"{name[:-3]}.log.md"
            log = f"{_committed(folder, cold) if cold in tracked else ''}\n{old.log}"
            then = {hashes.entry(entry) for entry in reader.parse(log, book.tz, time.time()).entries}
            if then - {hashes.entry(entry) for entry in book.get(old.id).entries(book.tz)}:
                yield old.id
    # In git, a change of branch takes entries away too, so the cache's memory counts only outside it.
    forgotten = book.db.execute(
        "SELECT DISTINCT records.id, path FROM ever_logged JOIN records USING (id)"
        " WHERE NOT EXISTS (SELECT 1 FROM logged WHERE record = records.rowid"
        " AND logged.digest = ever_logged.digest)"
    )
    yield from (name for name, path in forgotten.fetchall() if os.path.relpath(path, folder) not in tracked)


def _committed(folder: Path, name: str) -> str:
    return text.decode(git.run(folder, "show", f"HEAD:./{name}").raw)
