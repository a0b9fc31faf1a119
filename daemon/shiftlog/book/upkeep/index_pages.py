"""What follows each write: old records go to the yearly archive, long logs are split, the index is remade."""

import os
import re
import time
from pathlib import Path
from sqlite3 import Row
from typing import TYPE_CHECKING
from urllib.parse import quote

from shiftlog import files
from shiftlog.book.cache import queries, search
from shiftlog.book.records import record
from shiftlog.book.records.record import Record
from shiftlog.notes import file, reader
from shiftlog.text import one_line, size

if TYPE_CHECKING:
    from shiftlog.book.notebook import Notebook

ARCHIVE_AFTER = 30 * 86400
LOG_LIMIT = 24_000  # bytes; half of it stays in the record
_GENERATED = "<!-- Made by shiftlog at each change. Edit the records, not this page. -->"
_POINTER = "Older entries are in "
_INDEX = (
    ("Rules", "pinned AND state = 'active'", 8),
    ("Active tasks", "type = 'task' AND state = 'active'", 7),
    ("Open questions", "type = 'question' AND state = 'active'", 4),
    ("References", "type IN ('decision', 'finding', 'source') AND state = 'active' AND NOT pinned", 7),
    ("Recently closed", "state = 'closed'", 4),
)


def run(book: "Notebook", archive_after: float = ARCHIVE_AFTER) -> None:
    book.refresh()
    latest = time.strftime("%Y-%m-%d", time.localtime(time.time() - archive_after))
    moved = [
        _file_away(book, row)
        for row in queries.select(book.db, "state = 'closed' AND substr(closed, 1, 10) <= ?", latest)
    ]
    moved += [
        _bring_back(book, row)
        for row in queries.select(book.db, f"{queries.OPEN} AND path GLOB '*/archive/[0-9]*'")
    ]
    if any(moved):
        book.refresh()
    for audience, shelf in book.place.shelves.items():
        if os.access(shelf, os.W_OK):  # a sandbox can write only the project's
            _write_indexes(book, audience, Path(shelf))


def tidy(book: "Notebook") -> None:
    for row in queries.select(book.db, "1"):
        if os.path.getsize(row["path"]) > LOG_LIMIT:
            split_log(book, record.load(Path(row["path"]), row["audience"]))
    book.db.execute("DELETE FROM ever_logged WHERE digest NOT IN (SELECT digest FROM logged)")
    run(book, archive_after=-86400)


def split_log(book: "Notebook", found: Record) -> None:
    """The cold file is written first, so a crash between the two steps repeats entries and loses none."""

    def alter(it: Record) -> None:
        rows, left = it.log.split("\n"), size(it.log)
        entries = reader.parse(it.log, book.tz, time.time()).entries
        first = last = entries[0].line - 1 if entries else 0
        for entry in entries[:-1]:
            if left > LOG_LIMIT // 2:
                left, last = left - size("\n".join(rows[last : entry.end])), entry.end
        if cold := "\n".join(rows[first:last]).strip():
            if not (older := file.read(it.cold_path).text).endswith(f"{cold}\n"):
                files.write(it.cold_path, f"{older}\n{cold}\n".lstrip("\n"), 0o644)
            head = [row for row in rows[:first] if row.strip() and not row.startswith(_POINTER)]
            it.log = "\n".join([*head, f"{_POINTER}{it.cold_path.name}", "", *rows[last:]])

    if (
        found.path.stat().st_size > LOG_LIMIT
        and size(record.load(found.path, found.audience).log) > LOG_LIMIT
    ):
        book.change(found, alter, None)


def _file_away(book: "Notebook", row: Row) -> bool:
    archive = Path(book.place.shelves[row["audience"]], "archive")
    if not re.match(r"\d{4}-", row["closed"]) or Path(row["path"]).is_relative_to(archive):
        return False
    return _move(Path(row["path"]), archive / row["closed"][:4])


def _bring_back(book: "Notebook", row: Row) -> bool:
    shelf = Path(book.place.shelves[row["audience"]])
    return Path(row["path"]).is_relative_to(shelf / "archive") and _move(
        Path(row["path"]), shelf / f"{row['type']}s"
    )


def _move(path: Path, folder: Path) -> bool:
    """With its cold log, and the folder of files that lies beside it."""
    parts = [part for part in (path.with_suffix(".log.md"), path.with_suffix(""), path) if part.exists()]
    if not os.access(path.parent, os.W_OK) or any((folder / part.name).exists() for part in parts):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        part.rename(folder / part.name)
    return True


def _write_indexes(book: "Notebook", audience: str, shelf: Path) -> None:
    def line(row: Row, start: Path) -> str:
        title = re.sub(r"([\[\]<\\])", r"\\\1", one_line(row["title"], 100))
        link = quote(os.path.relpath(row["path"], start))
        return f"- [{title}]({link}) ({one_line(search.label(book.db, row))})"

    page = ["# Notebook", "", _GENERATED]
    for title, where, most in _INDEX:
        order = "closed DESC, id" if title == "Recently closed" else "created DESC, id"
        if rows := queries.select(
            book.db, f"audience = ? AND NOT rejected AND {where}", audience, order=order
        ):
            page += ["", f"## {title}", *(line(row, shelf) for row in rows[:most])]
            if len(rows) > most:
                page.append(f"- and {len(rows) - most:,} more")
    years = sorted(
        (folder for folder in (shelf / "archive").glob("[0-9]" * 4) if folder.is_dir()), reverse=True
    )
    for year in years:
        rows = queries.select(book.db, "instr(path, ?) = 1", f"{year}/", order="closed, id")
        _write_page(
            year / "index.md",
            [f"# Closed in {year.name}", "", _GENERATED, "", *(line(row, year) for row in rows)],
        )
    if years:
        page += [
            "",
            "Archive: " + ", ".join(f"[{year.name}](archive/{year.name}/index.md)" for year in years),
        ]
    _write_page(shelf / "index.md", page)


def _write_page(path: Path, lines: list[str]) -> None:
    old = file.read(path).text
    if not old.strip() or _GENERATED in old:  # never over a page of the person's own
        files.write(path, "\n".join(lines) + "\n", 0o644)
