"""Finding logs that have lost or changed an entry, since a log should only grow.

Each is compared with git's last commit, or outside git with the entries that the cache has seen.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, parsing
from shiftlog.errors import ShiftlogError
from shiftlog.notes.reading import reader
from shiftlog.system import git
from shiftlog.text.decoding import decode


def record_ids(book: Notebook) -> Iterator[str]:
    """The ids of the records whose logs were rewritten. An id may come more than once."""
    folder = Path(book.place.folder)
    try:
        changed, tracked = _changed_files(folder), _tracked_files(folder)
    except git.GitError:
        changed, tracked = set(), set()
    yield from _since_last_commit(book, changed, tracked)
    yield from _since_last_seen(book, tracked)


def _since_last_commit(book: Notebook, changed: set[str], tracked: set[str]) -> Iterator[str]:
    folder = Path(book.place.folder)
    for name in sorted(changed):
        with suppress(ShiftlogError):
            old = parsing.parse(_committed_text(folder, name), folder / name, "project")
            cold_name = f"{name.removesuffix('.md')}.log.md"
            old_cold_log = _committed_text(folder, cold_name) if cold_name in tracked else ""
            old_entries = reader.parse(f"{old_cold_log}\n{old.log}", book.tz, book.clock.wall()).entries
            entries = book.get(old.id).entries(book.tz)
            if set(map(hashes.of_entry, old_entries)) - set(map(hashes.of_entry, entries)):
                yield old.id


def _since_last_seen(book: Notebook, tracked: set[str]) -> Iterator[str]:
    """The ids of the records whose logs lack an entry that the cache has seen.

    Records that git tracks are left out, since a change of branch takes entries away too.
    """
    rows = book.db.execute(
        "SELECT DISTINCT records.id, path FROM ever_logged JOIN records USING (id)"
        " WHERE NOT EXISTS (SELECT 1 FROM logged WHERE record = records.rowid"
        " AND logged.digest = ever_logged.digest)"
    ).fetchall()
    for record_id, path in rows:
        if os.path.relpath(path, book.place.folder) not in tracked:
            yield record_id


def _changed_files(folder: Path) -> set[str]:
    """The Markdown files changed or deleted since the last commit. A cold log counts as its record."""
    options = ("--name-only", "--relative", "--no-renames", "--diff-filter=MD", "-z")
    names = git.run(folder, "diff", "HEAD", *options, "--", ".").raw.split(b"\0")
    return {os.fsdecode(name).replace(".log.md", ".md") for name in names if name.endswith(b".md")}


def _tracked_files(folder: Path) -> set[str]:
    return set(os.fsdecode(git.run(folder, "ls-tree", "-r", "--name-only", "-z", "HEAD").raw).split("\0"))


def _committed_text(folder: Path, name: str) -> str:
    return decode(git.run(folder, "show", f"HEAD:./{name}").raw)
