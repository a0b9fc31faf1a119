"""Lists of records, from the cache."""

import sqlite3
from sqlite3 import Row
from typing import NamedTuple

OPEN = "state != 'closed'"
RULE = "pinned AND state = 'active' AND conflict != 'body'"
# A task is ready when it is not on hold, nothing open blocks it, and it has no open parts.
_READY = """type = 'task' AND state = 'active' AND hold = ''
    AND NOT EXISTS (SELECT 1 FROM links JOIN records AS other ON other.id = target
        WHERE record = records.rowid AND relation = 'blocked-by' AND other.state != 'closed')
    AND NOT EXISTS (SELECT 1 FROM links JOIN records AS part ON part.rowid = record
        WHERE target = records.id AND relation = 'part-of'
        AND part.type = 'task' AND part.state != 'closed')"""


class ChainStep(NamedTuple):
    row: Row
    target: str  # the id of the next record in the chain


def select(
    db: sqlite3.Connection, where: str = "1", *values: object, order: str = "created DESC, id"
) -> list[Row]:
    """The records that meet an SQL condition. Files that are broken or are no records are left out."""
    return db.execute(
        f"SELECT rowid, * FROM records WHERE id IS NOT NULL AND ({where}) ORDER BY {order}", values
    ).fetchall()


def filtered(
    db: sqlite3.Connection,
    *,
    owner: str | None,
    record_type: str | None,
    state: str | None,
    tag: str | None,
    only_open: bool,
    only_ready: bool,
) -> list[Row]:
    """The records that pass every filter that is given, newest first."""
    filters = {
        "owner = ? COLLATE NOCASE": owner,
        "type = ?": record_type,
        "state = ?": state,
        "? IN (SELECT value FROM json_each(records.tags))": tag,
    }
    value_by_condition = {condition: value for condition, value in filters.items() if value}
    conditions = [*value_by_condition, OPEN if only_open else "1"]
    if only_ready:
        conditions.append(_READY)
    return select(db, " AND ".join(conditions), *value_by_condition.values())


def linked_from(db: sqlite3.Connection, record_id: str) -> list[Row]:
    """The records that point at this one, each with its `relation`."""
    query = "SELECT relation, records.* FROM links JOIN records ON records.rowid = record"
    return db.execute(f"{query} WHERE target = ? ORDER BY id", (record_id,)).fetchall()


def linked_to(db: sqlite3.Connection, record_id: str) -> list[Row]:
    """The records that this one points at, each with its `relation`."""
    return db.execute(
        "SELECT relation, other.* FROM records JOIN links ON record = records.rowid"
        " JOIN records AS other ON other.id = target WHERE records.id = ?",
        (record_id,),
    ).fetchall()


def open_blockers(db: sqlite3.Connection, task_id: str) -> list[str]:
    """The ids of the records that still block this task."""
    rows = linked_to(db, task_id)
    return [row["id"] for row in rows if row["relation"] == "blocked-by" and row["state"] != "closed"]


def open_parts(db: sqlite3.Connection, record_id: str) -> list[str]:
    """The ids of the unfinished tasks that are part of this record."""
    parts = [row for row in linked_from(db, record_id) if row["relation"] == "part-of"]
    return [row["id"] for row in parts if row["type"] == "task" and row["state"] != "closed"]


def leading_to(db: sqlite3.Connection, record_id: str, relation: str) -> list[ChainStep]:
    """Each record that reaches this one by a chain of one relation, nearest first."""
    queue, steps = [record_id], []
    for target in queue:
        for row in linked_from(db, target):
            if row["relation"] == relation and row["id"] not in queue:
                queue.append(row["id"])
                steps.append(ChainStep(row, target))
    return steps


def entries_since(db: sqlite3.Connection, since: float) -> list[Row]:
    """The log entries of all records, newest first, each with the columns of its record."""
    return db.execute(
        "SELECT at, precision, author, text, records.* FROM entries JOIN records ON records.rowid = record"
        " WHERE at >= ? ORDER BY at DESC, entries.rowid DESC LIMIT 2000",
        (since,),
    ).fetchall()
