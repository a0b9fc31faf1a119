"""The generated `index.md` pages: one for each audience, and one for each year of its archive."""

import os
import re
import sqlite3
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple
from urllib.parse import quote

from shiftlog.book.cache import queries, standing
from shiftlog.book.place import Place
from shiftlog.notes import file
from shiftlog.system import files
from shiftlog.text.formatting import one_line


class _Listing(NamedTuple):
    title: str
    where: str
    limit: int
    order: str = "created DESC, id"


_GENERATED = "<!-- Made by shiftlog at each change. Edit the records, not this page. -->"
_LISTINGS = (
    _Listing("Rules", queries.RULE, 8),
    _Listing("Active tasks", "type = 'task' AND state = 'active'", 7),
    _Listing("Open questions", "type = 'question' AND state = 'active'", 4),
    _Listing(
        "References", "type IN ('decision', 'finding', 'source') AND state = 'active' AND NOT pinned", 7
    ),
    _Listing("Recently closed", "state = 'closed'", 4, order="closed DESC, id"),
)


def write_all(db: sqlite3.Connection, place: Place) -> None:
    for audience, folder in place.audience_folders.items():
        if os.access(folder, os.W_OK):  # a sandbox can write only the project's
            _write_for_audience(db, audience, Path(folder))


def _write_for_audience(db: sqlite3.Connection, audience: str, top: Path) -> None:
    page = ["# Notebook", "", _GENERATED]
    for listing in _LISTINGS:
        where = f"audience = ? AND NOT rejected AND {listing.where}"
        if rows := queries.select(db, where, audience, order=listing.order):
            page += ["", f"## {listing.title}", *(_line(db, row, top) for row in rows[: listing.limit])]
            if len(rows) > listing.limit:
                page.append(f"- and {len(rows) - listing.limit:,} more")
    years = sorted((path for path in (top / "archive").glob("[0-9]" * 4) if path.is_dir()), reverse=True)
    for year in years:
        rows = queries.select(db, "instr(path, ?) = 1", f"{year}/", order="closed, id")
        lines = [_line(db, row, year) for row in rows]
        _write_page(year / "index.md", [f"# Closed in {year.name}", "", _GENERATED, "", *lines])
    if years:
        links = ", ".join(f"[{year.name}](archive/{year.name}/index.md)" for year in years)
        page += ["", f"Archive: {links}"]
    _write_page(top / "index.md", page)


def _line(db: sqlite3.Connection, row: Row, page_folder: Path) -> str:
    title = re.sub(r"([\[\]<\\])", r"\\\1", one_line(row["title"], 100))
    link = quote(os.path.relpath(row["path"], page_folder))
    return f"- [{title}]({link}) ({one_line(standing.label(db, row))})"


def _write_page(path: Path, lines: list[str]) -> None:
    """Write a page, unless a person has put one of their own there."""
    old = file.read(path).text
    if not old.strip() or _GENERATED in old:
        files.write(path, "\n".join(lines) + "\n", 0o644)
