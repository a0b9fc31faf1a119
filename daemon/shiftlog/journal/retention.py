"""Keeps the journal from growing for ever. SQLite reuses the pages that this frees."""

from shiftlog.journal.database import Database

TEXTS_KEPT = 200  # handovers of each agent that keep their seed and screen
TIPS_KEPT = 100


def prune(db: Database, before: float) -> None:
    db.run("DELETE FROM missed WHERE slot < ?", before)
    db.run("DELETE FROM alerts WHERE at < ?", before)
    for agent, newest in db.run("SELECT agent, max(number) FROM handovers GROUP BY agent"):
        with db.transaction():
            db.run(
                "DELETE FROM handovers WHERE agent = ? AND begun_at < ? AND number < ?",
                agent,
                before,
                newest - 1,
            )
            db.run(
                "DELETE FROM papers WHERE agent = ?1"
                " AND number <= max(?2, (SELECT min(number) - 1 FROM handovers WHERE agent = ?1))",
                *(agent, newest - TEXTS_KEPT),
            )
            # The latest of each kind stays however old: the next catch-up starts from those.
            db.run(
                "DELETE FROM tips WHERE agent = ?1"
                " AND rowid NOT IN (SELECT rowid FROM tips WHERE agent = ?1 ORDER BY rowid DESC LIMIT ?2)"
                " AND rowid NOT IN (SELECT max(rowid) FROM tips WHERE agent = ?1 GROUP BY kind)",
                *(agent, TIPS_KEPT),
            )
