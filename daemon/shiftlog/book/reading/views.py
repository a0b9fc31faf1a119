"""Records as plain data, in the shape that `--json` prints."""

from sqlite3 import Row
from typing import Any

from shiftlog.book.cache import evidence, flags, queries, standing
from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import Record, signed_text
from shiftlog.notes.reading.reader import Entry
from shiftlog.times import local_time


def summary(book: Notebook, row: Row) -> dict[str, Any]:
    """What a list shows of a record."""
    return {
        **{column: row[column] for column in ("id", "type", "title", "state", "audience")},
        "owner": row["owner"] or None,
        "stance": row["stance"] or None,
        "label": standing.label(book.db, row),
    }


def details(book: Notebook, record: Record) -> dict[str, Any]:
    """All that is known of a record: its own keys, its links both ways, its flags, body and log."""
    row = book.row(record.id)
    return {
        **record.meta,
        **summary(book, row),
        "path": str(record.path),
        "tags": record.get_list("tags"),
        "links": [{"relation": link.relation, "id": link.target} for link in record.links()],
        "linked_from": [
            {"relation": other["relation"], "id": other["id"]}
            for other in queries.linked_from(book.db, record.id)
        ],
        "hash": evidence.review_hash(book.db, record),
        "originals": standing.original_paths(book.db, row),
        "successors": [
            summary(book, step.row) for step in queries.leading_to(book.db, record.id, "supersedes")
        ],
        "flags": flags.messages(book.db, record.id),
        "body": record.body,
        "log": [_log_entry(book, entry) for entry in record.entries(book.tz)],
    }


def _log_entry(book: Notebook, entry: Entry) -> dict[str, Any]:
    author, text = signed_text(entry)
    return {"at": local_time.iso(entry.at, book.tz), "precision": entry.precision, "by": author, "text": text}


def dependents(book: Notebook, name: str) -> list[dict[str, Any]]:
    """A summary of each record that relies on this one, however indirectly, nearest first."""
    chain = queries.leading_to(book.db, book.row(name)["id"], "relies-on")
    return [summary(book, step.row) | {"relies_on": step.target} for step in chain]
