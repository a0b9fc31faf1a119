"""Brings the cache up to date with the files that changed."""

import json
import os
import re
import sqlite3
from contextlib import suppress
from datetime import tzinfo
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.cache import changed_rules, flags
from shiftlog.book.place import Place, markdown_files
from shiftlog.book.records import hashes, parsing, pins, reviews
from shiftlog.book.records.record import Record, signed_text
from shiftlog.errors import ShiftlogError, cause
from shiftlog.fulltext import words
from shiftlog.notes.reading.reader import Entry
from shiftlog.text.formatting import one_line, printable
from shiftlog.text.quoting import defuse
from shiftlog.times import local_time

SUMMARY_LIMIT = 300


class _RecordFile(NamedTuple):
    audience: str
    fingerprint: str  # of the file and its cold log


def update(db: sqlite3.Connection, place: Place, fingerprint: str) -> None:
    """Index the files that are new or changed, forget those that are gone, and work out the flags."""
    db.execute("BEGIN IMMEDIATE")
    try:
        known = {
            path: (row, indexed)
            for row, path, indexed in db.execute("SELECT rowid, path, signature FROM records")
        }
        for path, file in _files(place).items():
            row, indexed = known.pop(path, (None, None))
            if indexed != file.fingerprint:
                _forget(db, row)
                _add(db, Path(path), file.audience, file.fingerprint)
        for row, _ in known.values():
            _forget(db, row)
        changed_rules.update(db, place)
        flags.update(db, place)
        db.execute("UPDATE state SET fingerprint = ?", (fingerprint,))
        db.execute("COMMIT")
    finally:
        db.rollback()


def _files(place: Place) -> dict[str, _RecordFile]:
    """Every file that may be a record, by its path."""
    record_files = {}
    for audience, top in place.audience_folders.items():
        for folder, entries in markdown_files(top):
            fingerprints = {}
            for entry in entries:
                with suppress(OSError):
                    fingerprints[entry.name] = f"{entry.stat().st_ctime_ns}:{entry.stat().st_size}"
            for name, fingerprint in fingerprints.items():
                path = os.path.join(folder, name)
                if not name.endswith(".log.md") and path.isprintable():
                    of_cold_log = fingerprints.get(f"{name.removesuffix('.md')}.log.md", "")
                    record_files[path] = _RecordFile(audience, fingerprint + of_cold_log)
    return record_files


def _forget(db: sqlite3.Connection, rowid: int | None) -> None:
    if rowid is not None:
        for table in ("links", "entries", "logged", "triggers"):
            db.execute(f"DELETE FROM {table} WHERE record = ?", (rowid,))
        for table in ("records", "words"):
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))


def _add(db: sqlite3.Connection, path: Path, audience: str, fingerprint: str) -> None:
    """Index one file. One that is broken or is no record gets a row with no id, so it is not read again."""
    columns: dict[str, object] = {"path": str(path), "signature": fingerprint, "audience": audience}
    record, entries = None, []
    try:
        record = parsing.load(path, audience)
        entries = record.entries(_zone())
        columns |= _columns(record)
    except parsing.NotARecordError:
        pass
    except (OSError, ShiftlogError) as error:
        record = None
        columns["error"] = printable(cause(error))
    placeholders = ", ".join("?" * len(columns))
    rowid = db.execute(
        f"INSERT INTO records ({', '.join(columns)}) VALUES ({placeholders})", [*columns.values()]
    ).lastrowid
    if record:
        _add_details(db, rowid, record, entries)


def _add_details(db: sqlite3.Connection, rowid: int | None, record: Record, entries: list[Entry]) -> None:
    """Index a record's links, log entries, triggers and words."""
    db.executemany("INSERT INTO links VALUES (?, ?, ?)", [(rowid, *link) for link in record.links()])
    db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
        [(rowid, entry.at, entry.precision, *signed_text(entry, 500)) for entry in entries[-200:]],
    )
    for table, key in (("logged", rowid), ("ever_logged", record.id)):
        db.executemany(
            f"INSERT OR IGNORE INTO {table} VALUES (?, ?)",
            [(key, hashes.of_entry(entry)) for entry in entries],
        )
    db.executemany(
        "INSERT INTO triggers VALUES (?, ?, ?)",
        [(rowid, keyword.lower(), record.get_text("document")) for keyword in record.get_list("triggers")],
    )
    # What shiftlog itself logs is the same everywhere, and would match everything.
    log_texts = [entry.text for entry in entries if not entry.text.startswith("Added")]
    log = "\n".join([record.get_text("reason"), *log_texts])
    tags = " ".join([*record.get_list("tags"), record.id])
    body = "\n".join([record.body, *record.other_fields().values()])
    db.execute(
        "INSERT INTO words (rowid, title, tags, body, log) VALUES (?, ?, ?, ?, ?)",
        (rowid, *map(words.spaced, (record.title, tags, body, log))),
    )


def _columns(record: Record) -> dict[str, object]:
    copied_keys = ("owner", "created", "closed", "stage", "confidence", "review_by")
    reason = record.get_text("reason")
    summary = f"{reason}. {record.body}" if reason else record.body
    conflict = _conflicted_part(record)
    if conflict == "body":  # neither side is agreed, so neither is passed on
        summary = "Its text has an unresolved merge conflict."
    return {
        **{key: record.get_text(key) for key in copied_keys},
        "id": record.id,
        "type": record.type,
        "title": record.title,
        "state": record.state,
        "pinned": record.get_bool("pinned"),
        "stance": reviews.stance(record),
        "rejected": reviews.stance(record) == "reject",
        "governed": record.is_guarded or "accepted" in record.meta or "reviews" in record.meta,
        "wording": pins.wording(record.title, record.body),
        "conflict": conflict,
        "hold": record.hold,
        "tags": json.dumps(record.get_list("tags")),
        "digest": hashes.of_content(record),
        "summary": defuse(one_line(summary[: 3 * SUMMARY_LIMIT], SUMMARY_LIMIT)),
        "meta": json.dumps(record.meta, default=str),
    }


def _conflicted_part(record: Record) -> str:
    """Where git's conflict markers are: "body", "log", or "" for nowhere.

    One stray marker counts in a body. In a log, which quotes commands' output, it takes two.
    """
    if re.search(r"(?m)^(?:<{7}|>{7})(?: |$)", record.body):
        return "body"
    opening = re.search(r"(?m)^(?:<{7} |={7}$)", record.log)
    return "log" if opening and "\n>>>>>>> " in record.log[opening.end() :] else ""


@cache
def _zone() -> tzinfo:
    return local_time.zone(os.environ.get("SHIFTLOG_TIMEZONE"))
