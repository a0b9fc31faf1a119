"""Version 1: agents, handovers, entries, git tips and alerts."""

import sqlite3

from shiftlog.journal.migrations import script

TABLES = """
    CREATE TABLE agents (
        name TEXT PRIMARY KEY,
        state TEXT,                 -- shift.model.State as JSON
        timetable TEXT,             -- what next_slot was worked out from
        next_slot REAL,
        notes_signature TEXT,       -- the notes file as it was when last_note_at was read
        last_note_at REAL,
        memory INTEGER,
        context_tokens INTEGER,
        context_window INTEGER,
        entries_seen INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE handovers (
        agent TEXT NOT NULL,
        number INTEGER NOT NULL,    -- 0 is the first start, which is no handover
        begun_at REAL NOT NULL,
        record TEXT NOT NULL,       -- shift.model.Handover as JSON
        facts TEXT NOT NULL DEFAULT '{}',  -- journal.store.Facts as JSON
        PRIMARY KEY (agent, number)
    );
    CREATE INDEX handovers_by_time ON handovers (begun_at);
    CREATE TABLE papers (           -- the request, last screen and seed of a handover
        agent TEXT NOT NULL,
        number INTEGER NOT NULL,
        kind TEXT NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (agent, number, kind)
    );
    CREATE TABLE missed (
        agent TEXT NOT NULL,
        slot REAL NOT NULL,
        why TEXT NOT NULL,
        PRIMARY KEY (agent, slot)
    );
    CREATE TABLE entries (          -- when each entry was first seen
        agent TEXT NOT NULL,
        key TEXT NOT NULL,
        seen_at REAL NOT NULL,
        PRIMARY KEY (agent, key)
    ) WITHOUT ROWID;
    CREATE TABLE flags (            -- oddities in the notes, waiting for the next handover to report them
        agent TEXT NOT NULL,
        kind TEXT NOT NULL,         -- stamp or lost
        text TEXT NOT NULL
    );
    CREATE TABLE tips (             -- where every git ref stood at an entry or a seed
        agent TEXT NOT NULL,
        at REAL NOT NULL,
        kind TEXT NOT NULL,         -- entry, seed (composed) or delivered (a seed that arrived)
        tips TEXT NOT NULL
    );
    CREATE INDEX tips_by_time ON tips (agent, at);
    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        agent TEXT,
        kind TEXT NOT NULL,
        message TEXT NOT NULL,
        cleared INTEGER NOT NULL
    );
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    """


def migrate(db: sqlite3.Connection, owner: str | None) -> None:
    script.execute(db, TABLES)
