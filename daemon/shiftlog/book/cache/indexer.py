"""Brings the cache up to date with the files that changed."""

import json
import os
import sqlite3
from contextlib import suppress
from functools import cache as once
from pathlib import Path

from shiftlog import clock
from shiftlog.book.cache import database as cache
from shiftlog.book.cache import flags
from shiftlog.book.place import Place
from shiftlog.book.records import hashes, record, reviews
from shiftlog.book.records.record import NotARecordError, Record
from shiftlog.errors import ShiftlogError, cause
from shiftlog.notes.quoting import defuse
from shiftlog.text import one_line, printable

SUMMARY = 300
_zone = once(lambda: clock.zone(os.environ.get("SHIFTLOG_TIMEZONE")))


def update(db: sqlite3.Connection, place: Place, fingerprint: str) -> None:
    db.execute("BEGIN IMMEDIATE")
    try:
        known = {
            path: (row, fingerprint)
            for row, path, fingerprint in db.execute("SELECT rowid, path, signature FROM records")
        }
        for path, (audience, fingerprint) in _files(place).items():
            row, old = known.pop(path, (None, None))
            if old != fingerprint:
                _forget(db, row)
                _add(db, Path(path), audience, fingerprint)
        for row, _ in known.values():
            _forget(db, row)
        flags.update(db, place)
        db.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
        db.execute("COMMIT")
    finally:
        db.rollback()


def _files(place: Place) -> dict[str, tuple[str, str]]:
    found: dict[str, tuple[str, str]] = {}
    for audience, shelf in place.shelves.items():
        for folder, entries in cache.walk(shelf):
            signatures = {}
            for entry in entries:
                with suppress(OSError):
                    signatures[entry.name] = f"{entry.stat().st_ctime_ns}:{entry.stat().st_size}"
            for name, fingerprint in signatures.items():
                path = os.path.join(folder, name)
                if not name.endswith(".log.md") and path.isprintable():
                    found[path] = (audience, fingerprint + signatures.get(f"{name[:-3]}.log.md", ""))
    return found


def _forget(db: sqlite3.Connection, row: int | None) -> None:
    if row is not None:
        for table in ("links", "entries", "logged", "triggers"):
            db.execute(f"DELETE FROM {table} WHERE record = ?", (row,))
        for table in ("records", "words"):
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))


def _add(db: sqlite3.Connection, path: Path, audience: str, fingerprint: str) -> None:
    columns: dict[str, object] = {"path": str(path), "signature": fingerprint, "audience": audience}
    found, entries = None, []
    try:
        found = record.load(path, audience)
        entries = found.entries(_zone())
        columns |= _columns(found)
    except NotARecordError:
        pass
    except (OSError, ShiftlogError) as error:
        found, columns["error"] = None, printable(cause(error))
    marks = ", ".join("?" * len(columns))
    row = db.execute(
        f"INSERT INTO records ({', '.join(columns)}) VALUES ({marks})", [*columns.values()]
    ).lastrowid
    if not found:
        return
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(row, *link) for link in found.links()])
    db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?)",
        [(row, e.at, e.author, e.text[:500]) for e in entries[-200:]],
    )
    for table, owner in (("logged", row), ("ever_logged", found.id)):
        db.executemany(
            f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", [(owner, hashes.entry(e)) for e in entries]
        )
    keywords = [(row, keyword.lower(), found.word("document")) for keyword in found.words("triggers")]
    db.executemany("INSERT INTO triggers VALUES (?, ?, ?)", keywords)
    # What shiftlog itself logs is the same everywhere, and would match everything.
    log = "\n".join(
        [found.word("reason"), *(entry.text for entry in entries if not entry.text.startswith("Added"))]
    )
    tags = " ".join([*found.words("tags"), found.id])
    db.execute(
        "INSERT INTO words (rowid, title, tags, body, log) VALUES (?, ?, ?, ?, ?)",
        (row, found.title, tags, found.body, log),
    )


def _columns(found: Record) -> dict[str, object]:
    plain = {
        name: found.word(name) for name in ("owner", "created", "closed", "stage", "confidence", "review_by")
    }
    gist = f"{found.word('reason')}. {found.body}" if found.word("reason") else found.body
    return {
        **plain,
        "id": found.id,
        "type": found.type,
        "title": found.title,
        "state": found.state,
        "pinned": found.flag("pinned"),
        "stance": reviews.stance(found),
        "rejected": reviews.stance(found) == "reject",
        "governed": found.flag("guarded") or bool(found.meta.keys() & {"accepted", "reviews"}),
        "digest": hashes.content(found),
        "summary": defuse(one_line(gist[: 3 * SUMMARY], SUMMARY)),
        "meta": json.dumps(found.meta, default=str),
    }
