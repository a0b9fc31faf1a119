"""Opening the notebook for a command, and the views that its commands print."""

import getpass
import os
import sqlite3
import time
from contextlib import closing, suppress
from datetime import tzinfo
from pathlib import Path
from typing import Any

from shiftlog import clock, git
from shiftlog.book import place
from shiftlog.book.cache import database as cache
from shiftlog.book.cache import queries, search, words
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes
from shiftlog.book.records.record import Record
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.notes import archive, file, reader
from shiftlog.text import one_line

_HARNESSES = {"CLAUDECODE": "claude", "CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini"}


def open_book(by: str | None, *, needs_actor: bool, or_global: bool = False) -> Notebook:
    found = place.find(".", place.home_folder())
    if found is None and or_global:
        found = place.Place(None, place.home_folder())
    if found is None:
        raise UsageError("there is no notebook here or above. Make one with `shiftlog book init`.")
    via = next((name for variable, name in _HARNESSES.items() if variable in os.environ), None)
    return Notebook(found, actor(by) if needs_actor else "", zone(), via)


def actor(by: str | None) -> str:
    name = by or os.environ.get("SHIFTLOG_AGENT")
    if not name:
        with suppress(git.GitError):
            name = git.run(Path(), "config", "user.name").text
    return one_line(name or "", 60) or getpass.getuser()


def project_root() -> Path:
    found = place.find(".", place.home_folder())
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if found and found.project and (top is None or Path(found.project).is_relative_to(top)):
        return Path(found.project)
    return top or here


def summary(book: Notebook, row: sqlite3.Row) -> dict[str, Any]:
    plain = {name: row[name] for name in ("id", "type", "title", "state", "audience")}
    return plain | {
        "owner": row["owner"] or None,
        "stance": row["stance"] or None,
        "label": search.label(book.db, row),
    }


def whole(book: Notebook, found: Record) -> dict[str, Any]:
    row = book.row(found.id)
    return {
        **found.meta,
        **summary(book, row),
        "path": str(found.path),
        "tags": found.words("tags"),
        "links": [{"relation": relation, "id": target} for relation, target in found.links()],
        "linked_from": [
            {"relation": one["relation"], "id": one["id"]} for one in queries.linked_from(book.db, found.id)
        ],
        "hash": hashes.candidate(book.db, found),
        "originals": search.originals(book.db, row),
        "successors": [summary(book, row) for row, _ in queries.leading_to(book.db, found.id, "supersedes")],
        "flags": [
            message for (message,) in book.db.execute("SELECT message FROM flags WHERE id = ?", (found.id,))
        ],
        "body": found.body,
        "log": [
            {"at": clock.iso(e.at, book.tz), "by": e.author, "text": e.text} for e in found.entries(book.tz)
        ],
    }


def search_notes(query: str, most: int) -> list[dict[str, Any]]:
    """Every agent's notes and archives. They are read afresh, since this is asked for seldom."""
    config, terms = load(Home.find()), words.terms(query)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE notes"
            f" USING fts5(text, id UNINDEXED, agent UNINDEXED, tokenize='{cache.TOKENIZER}')"
        )
        for agent in config.agents.values():
            for path in (agent.notes, *archive.months(agent.notes)):
                entries = reader.parse(file.read(path).text, config.zone, time.time(), path.name).entries
                db.executemany(
                    "INSERT INTO notes VALUES (?, ?, ?)",
                    [(e.text, f"{path}:{e.line}", agent.name) for e in entries],
                )
        matching = " OR ".join(f'"{term}"' for term in terms) or '""'
        rows = db.execute(
            "SELECT * FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (matching, most)
        ).fetchall()
    return [
        {"id": name, "type": "note", "title": one_line(text, 200), "label": f"{agent}'s notes"}
        for text, name, agent in rows
    ]


def zone() -> tzinfo:
    if "SHIFTLOG_TIMEZONE" not in os.environ:
        with suppress(ShiftlogError):  # the notebook needs no config
            return load(Home.find()).zone
    return clock.zone(os.environ.get("SHIFTLOG_TIMEZONE"))
