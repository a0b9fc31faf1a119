"""Keeps the journal from growing for ever. SQLite reuses the pages that this frees."""

from shiftlog.journal import coverage
from shiftlog.journal.database import Database

TEXTS_KEPT = 200  # handovers of each agent that keep their seed and screen
TIPS_KEPT = 100
ENDED_MESSAGES_KEPT = 7 * 86400


def prune(db: Database, before: float, now: float) -> None:
    db.write("DELETE FROM missed WHERE slot < ?", before)
    db.write("DELETE FROM usage WHERE at < ?", before)
    db.write("DELETE FROM incidents WHERE closed_at < ?", before)
    db.write(
        "DELETE FROM channel_alerts WHERE NOT is_held AND turn NOT IN"
        " (SELECT alert_turn FROM incidents WHERE alert_turn AND coalesce(closed_at, ?1) >= ?1)",
        now - ENDED_MESSAGES_KEPT,
    )
    db.write("DELETE FROM inbox WHERE ended_at < ?", max(before, now - ENDED_MESSAGES_KEPT))
    for agent, newest in db.read("SELECT agent, max(number) FROM handovers GROUP BY agent"):
        with db.transaction():
            db.write(
                "DELETE FROM handovers WHERE agent = ? AND begun_at < ? AND number < ?",
                agent,
                before,
                newest - 1,
            )
            db.write(
                "DELETE FROM kept_texts WHERE agent = ?1"
                " AND number <= max(?2, (SELECT min(number) - 1 FROM handovers WHERE agent = ?1))",
                *(agent, newest - TEXTS_KEPT),
            )
            # The latest of each kind stays however old: the next catch-up starts from those.
            db.write(
                "DELETE FROM tips WHERE agent = ?1"
                " AND rowid NOT IN (SELECT rowid FROM tips WHERE agent = ?1 ORDER BY rowid DESC LIMIT ?2)"
                " AND rowid NOT IN (SELECT max(rowid) FROM tips WHERE agent = ?1 GROUP BY kind)",
                *(agent, TIPS_KEPT),
            )
    coverage.drop_unused_parts(db)
