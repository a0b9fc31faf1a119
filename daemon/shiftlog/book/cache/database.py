"""The search cache: SQLite FTS5, checked against the files at every use. It can be deleted at any time."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from shiftlog.book.place import PINS, Place, markdown_files
from shiftlog.fulltext import cache, words
from shiftlog.system.files import fingerprint

VERSION = 3
SCHEMA = f"""
CREATE TABLE records (
    path TEXT UNIQUE, signature TEXT, audience TEXT, error TEXT,
    id TEXT, type TEXT, title TEXT, state TEXT, owner TEXT, pinned INTEGER, created TEXT, closed TEXT,
    stage TEXT, confidence TEXT, review_by TEXT, rejected INTEGER, summary TEXT,
    stance TEXT, governed INTEGER, digest TEXT, original TEXT, original_signature TEXT, original_hash TEXT,
    wording TEXT, conflict TEXT, hold TEXT, tags TEXT, meta TEXT
);
CREATE INDEX records_by_id ON records (id);
CREATE TABLE links (record INTEGER, relation TEXT, target TEXT);
CREATE INDEX links_by_record ON links (record);
CREATE INDEX links_by_target ON links (target);
CREATE TABLE entries (record INTEGER, at REAL, precision TEXT, author TEXT, text TEXT);
CREATE INDEX entries_by_record ON entries (record);
CREATE INDEX records_with_originals ON records (original) WHERE original IS NOT NULL;
CREATE TABLE logged (record INTEGER, digest TEXT, PRIMARY KEY (record, digest)) WITHOUT ROWID;
CREATE TABLE ever_logged (id TEXT, digest TEXT, PRIMARY KEY (id, digest)) WITHOUT ROWID;
CREATE TABLE triggers (record INTEGER, keyword TEXT, document TEXT);
CREATE TABLE flags (id TEXT, kind TEXT, message TEXT);
CREATE INDEX flags_by_id ON flags (id);
CREATE TABLE changed_rules (id TEXT, audience TEXT, title TEXT, summary TEXT, change TEXT);
CREATE VIRTUAL TABLE words USING fts5(title, tags, body, log, tokenize = "{words.TOKENIZER}");
CREATE TABLE shown (chat TEXT, id TEXT, at REAL, PRIMARY KEY (chat, id));
CREATE TABLE state (fingerprint TEXT);
INSERT INTO state VALUES ('');
"""


def open_fresh(place: Place, now: float) -> sqlite3.Connection:
    """Open the cache and bring it up to date. In its queries, `today()` is the date of `now`.

    A damaged cache is made anew. One that cannot be written is copied into memory.
    """
    try:
        os.makedirs(place.home, mode=0o700, exist_ok=True)
        db = cache.use(place.cache, SCHEMA, VERSION, lambda db: refresh(db, place))
    except (OSError, sqlite3.Error):  # read-only, as in a sandbox; or full, or locked
        db = refresh(_copy_in_memory(place.cache), place)
    db.create_function("today", 0, lambda: time.strftime("%Y-%m-%d", time.localtime(now)))
    return db


def refresh(db: sqlite3.Connection, place: Place) -> sqlite3.Connection:
    """Bring the cache up to date if any file has changed, and return it."""
    state = _notebook_fingerprint(place)
    if db.execute("SELECT fingerprint FROM state").fetchone()[0] != state or _original_changed(db):
        # Imported here because it brings in YAML, which the hook needs only after a change.
        from shiftlog.book.cache import indexer

        indexer.update(db, place, state)
    return db


def _notebook_fingerprint(place: Place) -> str:
    """A text that changes with any edit, move or deletion, since a file's change time cannot be put back."""
    parts = []
    for top in place.audience_folders.values():
        for folder, files in markdown_files(top):
            try:
                total = sum([(stat := entry.stat()).st_ctime_ns + stat.st_size for entry in files])
            except OSError:  # gone since it was listed
                return os.urandom(8).hex()
            parts.append(f"{crc32(os.fsencode(folder))}:{len(files)}:{total}")
        with suppress(OSError), os.scandir(os.path.join(top, PINS)) as pins:
            parts.append(str(sum([pin.stat().st_ctime_ns + pin.stat().st_size for pin in pins])))
    return " ".join(parts) or "empty"


def _original_changed(db: sqlite3.Connection) -> bool:
    rows = db.execute(
        "SELECT original, original_signature FROM records WHERE original IS NOT NULL"
    ).fetchall()
    if not rows:
        return False
    return any(fingerprint(Path(path)) != known for path, known in rows)


def _copy_in_memory(path: str) -> sqlite3.Connection:
    """A cache in memory. It starts as a copy of the file if that is usable, and otherwise empty."""
    db = cache.connect(":memory:", SCHEMA, VERSION)
    try:
        with open(path, "rb") as file:
            db.deserialize(file.read())
        if (
            db.execute("PRAGMA user_version").fetchone()[0] == VERSION
            and db.execute("SELECT * FROM state").fetchone()
        ):
            return db
    except (OSError, MemoryError, sqlite3.Error):
        pass
    return cache.connect(":memory:", SCHEMA, VERSION)
