"""Keeps the journal from growing for ever. SQLite reuses the pages that this frees."""

import json

from shiftlog.journal import coverage
from shiftlog.journal.database import Database
from shiftlog.times.clock import Now

TEXTS_KEPT = 200  # handovers of each agent that keep their seed and screen
TIPS_KEPT = 100
ENDED_MESSAGES_KEPT = 7 * 86400
PHONE_KEPT = 30 * 86400
CLOCK_SLACK = 3600
CATCHING_UP = 4  # times the speed of awake time, since a machine may sleep for most of the day


def trusted_time(db: Database, now: Now) -> float:
    """The time by which to judge what is old: the clock's, unless that has jumped ahead.

    It gains on the clock only as the machine really runs, so a wrong clock costs nothing if it is put right,
    and after a long time switched off, old records merely stay a while longer.
    """
    if rows := db.read("SELECT value FROM settings WHERE name = 'trusted-time'"):
        last = Now(*json.loads(rows[0][0]))
        awake_since = max(0.0, now.awake - last.awake) if last.boot == now.boot else 0.0
        reach = last.wall + CATCHING_UP * awake_since
    else:
        reach = db.read("SELECT max(begun_at) FROM handovers")[0][0] or now.wall
    trusted = now._replace(wall=min(now.wall, reach + CLOCK_SLACK))
    db.write("INSERT OR REPLACE INTO settings VALUES ('trusted-time', ?)", json.dumps(trusted))
    return trusted.wall


def prune(db: Database, before: float, now: float) -> None:
    db.write("DELETE FROM missed WHERE slot < ?", before)
    db.write("DELETE FROM usage WHERE at < ?", before)
    db.write("DELETE FROM incidents WHERE closed_at < ?", before)
    db.write(
        "DELETE FROM channel_alerts WHERE NOT is_held AND turn NOT IN"
        " (SELECT alert_turn FROM incidents WHERE alert_turn AND coalesce(closed_at, ?1) >= ?1)",
        now - ENDED_MESSAGES_KEPT,
    )
    db.write(
        "DELETE FROM inbox WHERE ended_at < ? AND coalesce(turn, '') NOT IN ('running', 'refused')",
        max(before, now - ENDED_MESSAGES_KEPT),
    )
    db.write("DELETE FROM phone_taken WHERE begun_at < ?", now - PHONE_KEPT)
    db.write(
        "DELETE FROM phone_cards WHERE NOT is_open AND made_at < iif(is_due, ?1, max(?1, ?2))",
        *(before, now - PHONE_KEPT),
    )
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
