"""Finding the rules that a person pinned and that have since been changed without a person's agreement."""

import sqlite3
from sqlite3 import Row
from typing import NamedTuple

from shiftlog.book.cache import queries, standing
from shiftlog.book.place import Place
from shiftlog.book.records import pins
from shiftlog.text.formatting import one_line


class ChangedRule(NamedTuple):
    id: str
    audience: str
    title: str  # as it was pinned
    summary: str  # of the body as it was pinned
    change: str  # such as "ann pinned it, and dray closed it"


def all_of(db: sqlite3.Connection) -> list[ChangedRule]:
    return [ChangedRule(*row) for row in db.execute("SELECT * FROM changed_rules ORDER BY id")]


def update(db: sqlite3.Connection, place: Place) -> None:
    """Compare each rule that a person pinned with its pin, and store those that differ."""
    db.execute("DELETE FROM changed_rules")
    for audience in place.audience_folders:
        for pin in pins.all_of(place, audience):
            rows = queries.select(db, "id = ? AND audience = ?", pin.id, audience)
            deed = _deed(db, rows[0], pins.wording(pin.title, pin.body)) if rows else "deleted or broke it"
            if deed and not pin.by_agent:
                who = (rows and pin.changed_by) or "someone editing the files"
                change = one_line(f"{pin.by or 'someone'} pinned it, and {who} {deed}")
                db.execute(
                    "INSERT INTO changed_rules VALUES (?, ?, ?, ?, ?)",
                    (pin.id, audience, one_line(pin.title, 140), one_line(pin.body, 160), change),
                )


def _deed(db: sqlite3.Connection, row: Row, pinned_wording: str) -> str | None:
    """What was done to a rule, or None if it stands as it was pinned."""
    if row["state"] == "closed":
        successor = standing.successor(db, row["id"])
        return f"superseded it with {successor['id']}" if successor else "closed it"
    if row["state"] == "proposed":
        return "made it a proposal"
    if not row["pinned"]:
        return "unpinned it"
    if row["rejected"]:
        return "rejected it"
    return None if row["wording"] == pinned_wording else "reworded it"
