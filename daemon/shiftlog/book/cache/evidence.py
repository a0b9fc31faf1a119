"""Hashes that cover what a record relies on, so that a change in its evidence can be noticed."""

import sqlite3
from collections.abc import Iterable

from shiftlog.book.records import hashes
from shiftlog.book.records.record import Record


def premise_hashes(db: sqlite3.Connection, record_ids: Iterable[str]) -> dict[str, str]:
    """For each id, a hash of the record's content and of its original. It is empty if the record is gone."""
    query = "SELECT digest, original_hash FROM records WHERE id = ? ORDER BY audience != 'project'"
    hash_by_id = {}
    for record_id in record_ids:
        row = db.execute(query, (record_id,)).fetchone()
        hash_by_id[record_id] = hashes.of(list(row)) if row else ""
    return hash_by_id


def review_hash(db: sqlite3.Connection, record: Record, content_hash: str | None = None) -> str:
    """The hash that a review is bound to. It covers the record, its assessment and its evidence.

    Give `content_hash` if the record was built from the cache, and so lacks its body.
    """
    premises = premise_hashes(db, record.targets("relies-on"))
    return hashes.of([content_hash or hashes.of_content(record), premises])
