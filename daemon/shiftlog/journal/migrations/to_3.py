"""Version 3: each message's kind of sender and its turn, one table for all slots, and the phone."""

import sqlite3

from shiftlog.journal.migrations import script

TABLES = """
    ALTER TABLE inbox ADD COLUMN speaker TEXT NOT NULL DEFAULT 'unknown';
    UPDATE inbox SET speaker = 'shiftlog'
        WHERE kind NOT IN ('send', 'send-now', 'answer', 'job', 'post', 'wake');
    UPDATE inbox SET speaker = 'owner' WHERE kind = 'answer';
    UPDATE inbox SET speaker = 'job', sender = topic WHERE kind = 'job';
    UPDATE inbox SET speaker = 'board' WHERE kind IN ('post', 'wake');

    ALTER TABLE inbox ADD COLUMN turn TEXT;
    ALTER TABLE inbox ADD COLUMN reply TEXT;
    ALTER TABLE jobs ADD COLUMN detail TEXT;
    ALTER TABLE jobs ADD COLUMN message INTEGER;
    ALTER TABLE jobs ADD COLUMN notify INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE incidents ADD COLUMN request TEXT;
    UPDATE jobs SET last_result = 'done' WHERE last_result = 'delivered';
    UPDATE jobs SET message = (
        SELECT max(id) FROM inbox
        WHERE inbox.agent = jobs.agent AND kind = 'job' AND topic = jobs.name AND outcome IS NULL
    );
    CREATE TABLE slots (
        agent TEXT NOT NULL,            -- empty for the daemon's own
        name TEXT NOT NULL,             -- restart, digest, or `job NAME`
        timetable TEXT,                 -- what next_slot was worked out from. NULL: whatever the config has
        next_slot REAL,
        last_slot REAL,
        PRIMARY KEY (agent, name)
    );
    INSERT INTO slots SELECT name, 'restart', NULL, next_slot, NULL FROM agents;
    INSERT INTO slots SELECT agent, 'job ' || name, NULL, next_slot, last_slot FROM jobs;
    INSERT INTO slots SELECT '', 'digest', NULL, NULL, value FROM settings WHERE name = 'digest-sent';
    DELETE FROM settings WHERE name = 'digest-sent';
    ALTER TABLE agents DROP COLUMN timetable;
    ALTER TABLE agents DROP COLUMN next_slot;
    ALTER TABLE jobs DROP COLUMN timetable;
    ALTER TABLE jobs DROP COLUMN next_slot;
    ALTER TABLE jobs DROP COLUMN last_slot;

    CREATE TABLE phone_line (           -- one row at the most
        pairing TEXT NOT NULL,
        cursor TEXT NOT NULL,
        heard_at REAL NOT NULL,
        since REAL NOT NULL
    );
    CREATE TABLE phone_taken (id TEXT PRIMARY KEY, begun_at REAL NOT NULL, is_done INTEGER NOT NULL);
    CREATE TABLE phone_cards (
        id INTEGER PRIMARY KEY,
        token TEXT NOT NULL UNIQUE,
        key TEXT NOT NULL,
        part INTEGER NOT NULL,
        agent TEXT,
        card TEXT NOT NULL,
        made_at REAL NOT NULL,
        can_wait INTEGER NOT NULL,      -- through quiet hours
        is_open INTEGER NOT NULL,       -- its question or request has not been seen to end
        is_due INTEGER NOT NULL DEFAULT 1,
        ref TEXT,
        ending TEXT,
        UNIQUE (key, part)
    );
    CREATE INDEX due_cards ON phone_cards (id) WHERE is_due;
    CREATE INDEX open_cards ON phone_cards (id) WHERE is_open;
    CREATE INDEX messages_from_phone ON inbox (id) WHERE topic = 'phone';

    UPDATE incidents SET topic = text WHERE kind = 'rule-changed';
    UPDATE incidents SET topic = NULL WHERE kind IN ('over-budget', 'too-many-wakes', 'backup-failed');
    UPDATE recorders SET progress = replace(progress, ',"account":{"calls":', ',"conversation":{"calls":');
"""


def migrate(db: sqlite3.Connection, owner: str | None) -> None:
    script.execute(db, TABLES)
    # A `send` had only a name: an agent's, or else the owner's. One that is both, or neither, is unknown.
    agents = {name for (name,) in db.execute("SELECT name FROM agents")}
    for number, name in db.execute("SELECT id, sender FROM inbox WHERE speaker = 'unknown'").fetchall():
        if (name in agents) != (name == owner):
            db.execute(
                "UPDATE inbox SET speaker = ? WHERE id = ?", ("agent" if name in agents else "owner", number)
            )
