"""The index: which words each passage has. The text itself stays in the files.

It is checked against the files at every use, and can be deleted at any time. A sandbox cannot write it.
There, it is read as it is, and the files that have changed since are indexed in memory.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from hashlib import blake2b

from shiftlog.errors import ShiftlogError, cause
from shiftlog.fulltext import cache, words
from shiftlog.recall import passages, repeats
from shiftlog.recall.sources import File, Scope, Source

VERSION = 2
SCHEMA = f"""
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT, path TEXT, fingerprint TEXT, UNIQUE (agent, path)
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, agent TEXT, kind TEXT, line INTEGER, at REAL,
    digest BLOB, repeat_key BLOB, voice TEXT
);
CREATE INDEX passages_by_file ON passages (file);
CREATE VIRTUAL TABLE words USING fts5(own, around, content = '', tokenize = "{words.TOKENIZER}");
CREATE TABLE waste (passages INTEGER);
INSERT INTO waste VALUES (0)
"""
_FILES_AT_ONCE = 50  # in one transaction, so that others get their turn
_WASTE_ALLOWED = 20_000  # passages that have gone, whose words cannot be taken out


@dataclass
class Index:
    db: sqlite3.Connection | None
    in_memory: sqlite3.Connection | None = None  # the files that `db` is behind on
    behind: list[int] = field(default_factory=list)  # their ids in `db`
    files: list[File] = field(default_factory=list)  # as they are now
    unread: list[str] = field(default_factory=list)  # a sentence for each file that could not be read

    def close(self) -> None:
        for db in filter(None, (self.db, self.in_memory)):
            db.close()


def open_fresh(scope: Scope) -> Index:
    index = Index(None, files=scope.files())
    path = str(scope.home.recall_index)

    def refresh(db: sqlite3.Connection) -> sqlite3.Connection:
        changed, index.behind = _changes(db, scope, index)
        if (changed or index.behind) and _is_mostly_waste(db):
            raise sqlite3.DatabaseError("it is quicker to make it anew")
        gone, index.behind = index.behind, []
        _update(db, scope, changed, gone, index)
        return db

    try:
        index.db = cache.use(path, SCHEMA, VERSION, refresh)
    except (OSError, sqlite3.Error):
        changed, index.behind = [scope.source(*file) for file in index.files], []
        try:
            index.db = sqlite3.connect(f"{scope.home.recall_index.as_uri()}?mode=ro", uri=True, timeout=10)
            if index.db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
                raise sqlite3.DatabaseError("another version")
            changed, index.behind = _changes(index.db, scope, index)
        except sqlite3.Error:
            index.close()
            index.db = None
        index.in_memory = cache.connect(":memory:", SCHEMA, VERSION)
        _update(index.in_memory, scope, changed, [], index)
    return index


def _changes(db: sqlite3.Connection, scope: Scope, index: Index) -> tuple[list[Source], list[int]]:
    """The files that are new or have changed, and the ids of those that have changed or gone."""
    marks = ", ".join("?" * len(scope.agents))
    rows = db.execute(
        f"SELECT agent, path, fingerprint, id FROM files WHERE agent IN ({marks})", scope.agents
    )
    indexed = {tuple(row)[:3]: row[3] for row in rows}
    changed = [scope.source(*file) for file in index.files if indexed.pop(file, None) is None]
    return changed, list(indexed.values())


def _is_mostly_waste(db: sqlite3.Connection) -> bool:
    waste = db.execute("SELECT passages FROM waste").fetchone()[0]
    return bool(waste > _WASTE_ALLOWED and waste > db.execute("SELECT count(*) FROM passages").fetchone()[0])


def _update(
    db: sqlite3.Connection, scope: Scope, changed: list[Source], outdated: list[int], index: Index
) -> None:
    gone = set(outdated)
    for start in range(0, len(changed), _FILES_AT_ONCE):
        with db:
            db.execute("BEGIN IMMEDIATE")
            for source in changed[start : start + _FILES_AT_ONCE]:
                try:
                    gone.discard(_index_file(db, source, passages.read(source, scope.zone), scope.zone))
                except (OSError, ShiftlogError) as error:
                    index.unread.append(cause(error))
    if gone:
        with db:
            db.execute("BEGIN IMMEDIATE")
            for number in gone:
                _forget(
                    db,
                    (
                        row[0]
                        for row in db.execute("SELECT id FROM passages WHERE file = ?", (number,)).fetchall()
                    ),
                )
                db.execute("DELETE FROM files WHERE id = ?", (number,))


def _index_file(db: sqlite3.Connection, source: Source, read: list[passages.Passage], tz: tzinfo) -> int:
    """Index a file's passages that are new or have a new neighbour. Returns the file's id."""
    number: int = db.execute(
        "INSERT INTO files VALUES (NULL, ?1, ?2, ?3) ON CONFLICT DO UPDATE SET fingerprint = ?3 RETURNING id",
        (source.agent, source.path, source.fingerprint),
    ).fetchall()[0][0]
    known: dict[bytes, list[tuple[int, int]]] = {}
    for digest, passage_id, line in db.execute(
        "SELECT digest, id, line FROM passages WHERE file = ?", (number,)
    ):
        known.setdefault(digest, []).append((passage_id, line))
    for passage in read:
        around = passages.around(read, passage)
        whole = f"{passage.at}\0{passage.by}\0{passage.sender}\0{passage.kind}\0{passage.text}\0{around}"
        digest = blake2b(whole.encode(errors="replace"), digest_size=8).digest()
        if known.get(digest):
            passage_id, line = known[digest].pop(0)
            if line != passage.line:
                db.execute("UPDATE passages SET line = ? WHERE id = ?", (passage.line, passage_id))
            continue
        repeat_key = repeats.key(passage, f"{source.agent} {source.kind}", tz)
        row = (number, source.agent, source.kind, passage.line, passage.at, digest, repeat_key, passage.voice)
        added = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        db.execute(
            "INSERT INTO words (rowid, own, around) VALUES (?, ?, ?)",
            (added, words.spaced(passage.text), words.spaced(around)),
        )
    _forget(db, (passage_id for rows in known.values() for passage_id, _ in rows))
    return number


def _forget(db: sqlite3.Connection, passage_ids: Iterable[int]) -> None:
    deleted = db.executemany(
        "DELETE FROM passages WHERE id = ?", [(number,) for number in passage_ids]
    ).rowcount
    db.execute("UPDATE waste SET passages = passages + ?", (max(0, deleted),))
