"""Version 2: one table of incidents, the inbox, a shift's frozen settings, and a state in typed parts."""

import json
import sqlite3
import time
from typing import Any

from shiftlog.journal.migrations import script

TABLES = """
    CREATE TABLE incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        agent TEXT,
        kind TEXT NOT NULL,
        severity TEXT NOT NULL,
        text TEXT NOT NULL,
        topic TEXT,                     -- tells apart open ones of a kind, such as each job's
        opened_at REAL NOT NULL,
        alert_turn INTEGER UNIQUE,      -- its alert's place among all alerts, if it had one
        closed_at REAL,
        all_clear TEXT,
        all_clear_turn INTEGER UNIQUE   -- likewise
    );
    CREATE INDEX open_incidents ON incidents (agent) WHERE closed_at IS NULL;
    CREATE TABLE channels (             -- how far each alert channel has got
        name TEXT PRIMARY KEY,          -- a digest of its command or URL
        turn INTEGER NOT NULL
    );
    CREATE TABLE channel_alerts (       -- alerts that wait for the end of quiet hours, or have been sent
        channel TEXT NOT NULL,
        turn INTEGER NOT NULL,
        is_held INTEGER NOT NULL,
        PRIMARY KEY (channel, turn)
    ) WITHOUT ROWID;
    CREATE TABLE jobs (
        agent TEXT NOT NULL,
        name TEXT NOT NULL,
        timetable TEXT NOT NULL,        -- what next_slot was worked out from
        next_slot REAL,
        last_slot REAL,
        last_result TEXT,
        PRIMARY KEY (agent, name)
    );
    CREATE TABLE posts_seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        agent TEXT NOT NULL,
        kind TEXT NOT NULL,
        sender TEXT NOT NULL,
        key TEXT NOT NULL,              -- its name at the holder
        topic TEXT NOT NULL DEFAULT '', -- a job's name, or a post's key
        queued_at REAL NOT NULL,
        expires_at REAL,
        handed_to INTEGER,              -- the shift for which Enter was pressed, or a hook's file written
        route TEXT,
        outcome TEXT,
        ended_at REAL,
        excerpt TEXT NOT NULL,
        text TEXT NOT NULL              -- empty for shiftlog's own, which are filled in at delivery
    );
    CREATE INDEX waiting_messages ON inbox (agent) WHERE outcome IS NULL;
    CREATE TABLE shifts (               -- each agent's latest
        agent TEXT PRIMARY KEY,
        number INTEGER NOT NULL,
        notes TEXT,                     -- the real path of its notes, until it has ended
        settings TEXT NOT NULL,         -- harness.settings.ShiftSettings as JSON
        profile TEXT NOT NULL           -- the profile's text
    );
    CREATE TABLE recorders (            -- how far each agent's history has been written
        agent TEXT PRIMARY KEY,
        progress TEXT NOT NULL          -- history.store.Progress as JSON
    );
    CREATE TABLE tip_parts (            -- pieces of the long lists in `tips`; see journal/tips.py
        digest TEXT PRIMARY KEY,
        items TEXT NOT NULL
    );
    CREATE TABLE usage (
        agent TEXT NOT NULL,
        at REAL NOT NULL,               -- the start of a quarter of an hour
        model TEXT NOT NULL,
        conversation TEXT NOT NULL,     -- the name of its transcript
        for_handover INTEGER NOT NULL,  -- the tokens went on a handover, not on work
        input INTEGER NOT NULL,
        cache_read INTEGER NOT NULL,
        cache_write INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cost REAL,                      -- in dollars, if the harness has said
        PRIMARY KEY (at, agent, model, conversation, for_handover)
    ) WITHOUT ROWID;
    CREATE INDEX usage_by_conversation ON usage (agent, conversation);
    ALTER TABLE papers RENAME TO kept_texts;
    ALTER TABLE agents RENAME COLUMN notes_signature TO notes_fingerprint;
"""
_NOTICES = ("forced", "no-notes", "crashed", "missing-receipt", "journal-damaged", "bad-config", "digest")


def migrate(db: sqlite3.Connection, owner: str | None) -> None:
    script.execute(db, TABLES)
    unclosed = _copy_alerts(db)
    for agent, stored in db.execute("SELECT name, state FROM agents WHERE state IS NOT NULL").fetchall():
        try:
            old = json.loads(stored)
        except ValueError:
            continue  # found, and dealt with, as damage
        db.execute("UPDATE agents SET state = ? WHERE name = ?", (json.dumps(_in_parts(old)), agent))
        _move_outbox(db, agent, old)
        lost = db.execute("SELECT value FROM settings WHERE name = ?", (f"lost/{agent}",)).fetchone()
        for kind, text in _open_incidents(old, has_lost_entries=bool(lost and lost[0])).items():
            if (agent, kind) in unclosed:
                db.execute("UPDATE incidents SET closed_at = NULL WHERE id = ?", (unclosed[agent, kind],))
            else:
                _add(db, agent, kind, text, time.time(), turn=None, closed_at=None)
    sent = db.execute("SELECT value FROM settings WHERE name = 'alerts-sent'").fetchone()
    db.execute("INSERT INTO channels VALUES ('', ?)", (int(sent[0]) if sent else 0,))  # each inherits this
    db.execute(
        "INSERT INTO settings SELECT 'last-turn', coalesce(max(seq), 0) FROM sqlite_sequence "
        "WHERE name = 'alerts'"
    )
    db.execute("DELETE FROM settings WHERE name = 'alerts-sent' OR name LIKE 'lost/%'")
    db.execute("DROP TABLE alerts")


def _copy_alerts(db: sqlite3.Connection) -> dict[tuple[str | None, str], int]:
    """Each alert and its all-clear become one closed incident. Returns the latest that had no all-clear."""
    unclosed: dict[tuple[str | None, str], int] = {}
    alerts = db.execute("SELECT id, at, agent, kind, message, cleared FROM alerts ORDER BY id").fetchall()
    for turn, at, agent, kind, message, cleared in alerts:
        if not cleared:
            unclosed[agent, kind] = _add(db, agent, kind, message, at, turn=turn, closed_at=at)
            continue
        number = unclosed.pop((agent, kind), None) or _add(db, agent, kind, "", at, turn=None, closed_at=at)
        db.execute(
            "UPDATE incidents SET closed_at = ?, all_clear = ?, all_clear_turn = ? WHERE id = ?",
            (at, message, turn, number),
        )
    return unclosed


def _add(
    db: sqlite3.Connection,
    agent: str | None,
    kind: str,
    text: str,
    at: float,
    *,
    turn: int | None,
    closed_at: float | None,
) -> int:
    severity = "notice" if kind in (*_NOTICES, "crashing", "ended-badly") else "urgent"
    added = db.execute(
        "INSERT INTO incidents (agent, kind, severity, text, opened_at, alert_turn, closed_at)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (agent, kind, severity, text, at, turn, closed_at),
    )
    return added.lastrowid or 0


def _open_incidents(old: dict[str, Any], *, has_lost_entries: bool) -> dict[str, str]:
    """Its troubles, and whatever else `status` counted as needing a person."""
    last, phase = old.get("arrival") or {}, old.get("phase")
    texts = {kind: f"It was {kind} before the upgrade." for kind in old.get("troubles", ())}
    was_asked, wrote = last.get("asked_at") is not None, last.get("notes") == "written"
    if not was_asked or (last.get("stop") != "forced" and wrote):
        texts = {kind: text for kind, text in texts.items() if kind not in ("forced", "no-notes")}
    if last.get("stop") == "crashed" and not texts.keys() & {"crashed", "no-notes"}:
        texts["ended-badly"] = f"The last chat {last.get('exit') or 'crashed'}."
    if last.get("receipt") == "missing":
        texts["missing-receipt"] = "The new chat has not signed for its notes."
    elif phase == "stopped":
        texts.pop("missing-receipt", None)
    if phase == "backoff":
        texts["crashing"] = f"Tries to start it have failed. {old.get('detail')}"
    if has_lost_entries:
        texts["notes-lost"] = "Entries vanished from the notes."
    return texts


def _move_outbox(db: sqlite3.Connection, agent: str, old: dict[str, Any]) -> None:
    """The message keeps the name under which its holder may have typed it already."""
    if kind := old.get("outbox"):
        number = old.get("reminders", 0) if kind == "note" else old.get("sent", []).count(kind)
        db.execute(
            "INSERT INTO inbox (agent, kind, sender, key, queued_at, handed_to, route, excerpt, text)"
            " VALUES (?, ?, 'shiftlog', ?, ?, ?, 'typed', '', '')",
            (agent, kind, f"{kind}-{number}", time.time(), old.get("shift")),
        )


def _in_parts(old: dict[str, Any]) -> dict[str, Any]:
    def part(*same: str, **renamed: str) -> dict[str, Any]:
        names = {name: name for name in same} | renamed
        return {new: old[name] for new, name in names.items() if name in old}

    chat = part("began_at", "began", "pid", "version", "seed_owed", "activity", "question", "sent")
    chat |= part(reminded_after="reminded_at") | {"activity_since": time.monotonic()}
    timers = part("deadline", "ceiling", "ask_again", receipt="receipt_due")
    if "cannot-start" in old.get("troubles", ()) and old.get("phase") == "running":
        timers |= {"recheck": 0.0, "recheck_pause": 1.0}
    return part("phase", "detail", "shift", "boot", "arrival", "departure") | {
        "off_duty_since": None if old.get("pid") or old.get("phase") == "stopped" else time.monotonic(),
        "orders": part("wanted", "resume_at"),
        "chat": chat,
        "due": part("held_until", "new_version", reason="due", since="due_since", last_slot_at="last_slot"),
        "request": part("entries", since="asked"),
        "crashes": part("last_screen", count="crashes"),
        "timers": timers,
    }
