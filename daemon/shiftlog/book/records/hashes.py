"""What a review, a plan or a dependent record saw, as hashes."""

import json
import sqlite3
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from shiftlog.book.records.record import Record
from shiftlog.notes.reader import Entry


def of(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def content(found: Record) -> str:
    """What the record says. Its state, tags and log can change without changing that."""
    said = [found.meta.get(name) for name in ("assessment", "original", "confidence", "by", "editors")]
    return of([found.id, found.type, found.title, found.body.strip(), sorted(found.links()), *said])


def premises(db: sqlite3.Connection, names: Iterable[str]) -> dict[str, str]:
    """Each record's content as it is now, with the bytes of its original if it is a source."""
    query = "SELECT digest, original_hash FROM records WHERE id = ? ORDER BY audience != 'project'"
    return {name: of(list(row)) if (row := db.execute(query, (name,)).fetchone()) else "" for name in names}


def candidate(db: sqlite3.Connection, found: Record, digest: str | None = None) -> str:
    """What a review is bound to: the record, its assessment, and its evidence."""
    return of([digest or content(found), premises(db, [target for _, target in found.links("relies-on")])])


def entry(logged: Entry) -> str:
    at = logged.at if logged.author else None  # a bare date moves with the zone
    return of([at, logged.author, logged.text])[:12]
