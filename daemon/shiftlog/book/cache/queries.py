"""Lists of records, from the cache."""

import sqlite3
from sqlite3 import Row

OPEN = "state != 'closed'"
# A task is ready when nothing open blocks it, and it has no open parts.
READY = """type = 'task' AND state = 'active'
    AND NOT EXISTS (SELECT 1 FROM links JOIN records AS other ON other.id = target
        WHERE record = records.rowid AND relation = 'blocked-by' AND other.state != 'closed')
    AND NOT EXISTS (SELECT 1 FROM links JOIN records AS part ON part.rowid = record
        WHERE target = records.id AND relation = 'part-of'
        AND part.type = 'task' AND part.state != 'closed')"""


def select(db: sqlite3.Connection, where: str, *values: object, order: str = "created DESC, id") -> list[Row]:
    return db.execute(
        f"SELECT rowid, * FROM records WHERE id IS NOT NULL AND ({where}) ORDER BY {order}", values
    ).fetchall()


def linked_from(db: sqlite3.Connection, name: str) -> list[Row]:
    """The records that point at `name`, each with its `relation`."""
    query = "SELECT relation, records.* FROM links JOIN records ON records.rowid = record"
    return db.execute(f"{query} WHERE target = ? ORDER BY id", (name,)).fetchall()


def leading_to(db: sqlite3.Connection, name: str, relation: str) -> list[tuple[Row, str]]:
    """Each record that reaches `name` by a chain of one relation, nearest first, with its next step."""
    queue, found = [name], []
    for target in queue:
        for row in linked_from(db, target):
            if row["relation"] == relation and row["id"] not in queue:
                queue.append(row["id"])
                found.append((row, target))
    return found


def linked_to(db: sqlite3.Connection, name: str) -> list[Row]:
    return db.execute(
        "SELECT relation, other.* FROM records JOIN links ON record = records.rowid"
        " JOIN records AS other ON other.id = target WHERE records.id = ?",
        (name,),
    ).fetchall()


def entries_since(db: sqlite3.Connection, since: float) -> list[Row]:
    return db.execute(
        "SELECT at, author, text, records.* FROM entries JOIN records ON records.rowid = record"
        " WHERE at >= ? ORDER BY at DESC, entries.rowid DESC LIMIT 2000",
        (since,),
    ).fetchall()
