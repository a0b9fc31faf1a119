"""Hashes of records and log entries. They are stored, to tell later whether something has changed."""

import json
from hashlib import sha256
from typing import Any

from shiftlog.book.records.record import Record
from shiftlog.notes.reading.reader import Entry

_CONTENT_KEYS = ("assessment", "original", "confidence", "by", "editors")


def of(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


def of_content(record: Record) -> str:
    """The hash of what the record says. Its state, tags and log can change without changing that."""
    values = [record.meta.get(key) for key in _CONTENT_KEYS]
    return of([record.id, record.type, record.title, record.body.strip(), sorted(record.links()), *values])


def of_entry(entry: Entry) -> str:
    at = entry.at if entry.author else None  # a bare date moves with the zone
    return of([at, entry.author, entry.text])[:12]
