"""How a record stands: whether it still holds, what replaced it, and what a reader must be told of it."""

import sqlite3
from sqlite3 import Row


def successor(db: sqlite3.Connection, record_id: str) -> Row | None:
    """The record that replaced this one. One that was only proposed, or was turned down, does not count."""
    row: Row | None = db.execute(
        "SELECT records.rowid AS rowid, records.* FROM links JOIN records ON records.rowid = record"
        " WHERE target = ? AND relation = 'supersedes' AND state != 'proposed' AND stance IN ('', 'accept')"
        " AND json_extract(meta, '$.withdrawn') IS NULL ORDER BY state = 'active' DESC, created DESC",
        (record_id,),
    ).fetchone()
    return row


def still_holds(row: Row) -> bool:
    """Whether a record is neither rejected nor retired. A closed task or question is not retired."""
    return not row["rejected"] and (row["state"] != "closed" or row["type"] in ("task", "question"))


def is_due_for_review(db: sqlite3.Connection, row: Row) -> bool:
    day = row["review_by"][:10]
    return bool(row["state"] != "closed" and day and day <= db.execute("SELECT today()").fetchone()[0])


def label(db: sqlite3.Connection, row: Row) -> str:
    """The words shown beside a record: its type, and all that a reader must know before leaning on it."""
    parts = [row["type"]]
    if row["audience"] != "project":
        parts.append(row["audience"])
    if row["state"] == "proposed":
        parts.append("only proposed, not agreed")
    if row["state"] == "closed":
        parts.append("closed")
    if row["rejected"]:
        parts.append("REJECTED, not a fact")
    if row["confidence"] == "low":
        parts.append("low confidence")
    if row["stance"] == "suspend":
        parts.append("judgement suspended")
    if row["stage"] not in ("", "validated", "integrated"):
        parts.append(row["stage"])
    if row["hold"] and row["state"] != "closed":
        parts.append("on hold")
    if row["owner"] and row["state"] != "closed":
        parts.append(f"{row['owner']}'s")
    flags = [kind for (kind,) in db.execute("SELECT DISTINCT kind FROM flags WHERE id = ?", (row["id"],))]
    if is_due_for_review(db, row):
        flags.append("review-due")
    return ", ".join(parts + [f"FLAGGED: {kind}" for kind in flags])


def original_paths(db: sqlite3.Connection, row: Row) -> list[str]:
    """The paths of what a record summarises: its own original, and those of the sources that it relies on."""
    premises = db.execute(
        "SELECT other.original FROM records JOIN links ON record = records.rowid JOIN records AS other"
        " ON other.id = target WHERE records.id = ? AND relation = 'relies-on'",
        (row["id"],),
    )
    paths = [row["original"], *(path for (path,) in premises)]
    return [path for path in paths if path]
