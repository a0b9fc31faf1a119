"""Searching agents' notes and their archives. They are read afresh each time, since this is seldom asked."""

import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing
from datetime import tzinfo
from pathlib import Path
from typing import Any

from shiftlog.book.cache import database, words
from shiftlog.notes import archive, file, reader
from shiftlog.text import one_line


def for_query(notes_by_agent: Mapping[str, Path], tz: tzinfo, query: str, limit: int) -> list[dict[str, Any]]:
    """The entries that best match a query, shaped like the summaries of records."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE notes"
            f" USING fts5(text, id UNINDEXED, agent UNINDEXED, tokenize='{database.TOKENIZER}')"
        )
        for agent, notes in notes_by_agent.items():
            for path in (notes, *archive.months(notes)):
                entries = reader.parse(file.read(path).text, tz, time.time(), path.name).entries
                db.executemany(
                    "INSERT INTO notes VALUES (?, ?, ?)",
                    [(entry.text, f"{path}:{entry.line}", agent) for entry in entries],
                )
        expression = words.match_any(words.terms(query)) or '""'
        rows = db.execute(
            "SELECT * FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (expression, limit)
        ).fetchall()
    return [
        {"id": location, "type": "note", "title": one_line(text, 200), "label": f"{agent}'s notes"}
        for text, location, agent in rows
    ]
