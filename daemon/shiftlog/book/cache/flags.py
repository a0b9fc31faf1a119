"""Reasons not to lean on a record. They are worked out when the cache changes, so the hook can show them."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from shiftlog import files
from shiftlog.book.cache import queries
from shiftlog.book.place import Place
from shiftlog.book.records import hashes, reviews, sources
from shiftlog.book.records.record import Record, as_table

Flag = tuple[str, str, str]  # id, kind, message


def update(db: sqlite3.Connection, place: Place) -> None:
    found = [*_sources(db, place), *_governed(db)]
    found += _premises(db, {name for name, kind, _ in found if kind != "void-review"})
    db.execute("DELETE FROM flags")
    db.executemany("INSERT INTO flags VALUES (?, ?, ?)", found)


def _sources(db: sqlite3.Connection, place: Place) -> Iterator[Flag]:
    for row in queries.select(db, "type = 'source' AND json_extract(meta, '$.original') IS NOT NULL"):
        original = as_table(json.loads(row["meta"]).get("original"))
        path, now = sources.location(place, row["audience"], original), row["original_hash"]
        if (str(path), fingerprint := files.fingerprint(path)) != (
            row["original"],
            row["original_signature"],
        ):
            now = sources.hash_of(path)
            update = (
                "UPDATE records SET original = ?, original_signature = ?, original_hash = ? WHERE rowid = ?"
            )
            db.execute(update, (str(path), fingerprint, now, row["rowid"]))
        if now != original.get("sha256") and row["state"] != "closed":
            yield (
                row["id"],
                "changed-source",
                f"{path} " + ("is not as it was taken in" if now else "cannot be read"),
            )


def _governed(db: sqlite3.Connection) -> Iterator[Flag]:
    for row in queries.select(db, "governed"):
        found = Record(json.loads(row["meta"]), path=Path(row["path"]))
        accepted = as_table(found.meta.get("accepted"))
        candidate = hashes.candidate(db, found, row["digest"])
        if found.state == "active" and (found.flag("guarded") or accepted):
            if not found.flag("guarded") or accepted.get("content") != row["digest"]:
                how = "has changed since it was accepted" if accepted else "is active, and was never accepted"
                yield found.id, "tampered", f"it is guarded, and {how}. Put it back, and add a successor"
            elif why := reviews.obstacle(found, str(accepted.get("hash"))):
                yield found.id, "tampered", f"it is guarded and active, but {why}"
        elif found.state == "proposed" and reviews.listed(found) and not reviews.verdicts(found, candidate):
            yield found.id, "void-review", "it has changed since its review. It needs a new one"
        if (
            found.state == "active"
            and "reject" in reviews.verdicts(found, candidate).values()
            and not accepted
        ):
            yield found.id, "failed-audit", "a reviewer rejected it as it stands. See `book show`"
        logged = {
            digest for (digest,) in db.execute("SELECT digest FROM logged WHERE record = ?", (row["rowid"],))
        }
        if set(str(accepted.get("log") or "").split()) - logged:
            yield (
                found.id,
                "rewritten-log",
                "entries that its log had when it was accepted are changed or gone",
            )


def _premises(db: sqlite3.Connection, doubtful: set[str]) -> list[Flag]:
    links = db.execute(
        "SELECT records.id, records.meta, target, other.state, other.type, other.rejected FROM links"
        " JOIN records ON records.rowid = record JOIN records AS other ON other.id = target"
        " WHERE relation = 'relies-on' AND records.state != 'closed'"
    ).fetchall()
    now = hashes.premises(db, {link[2] for link in links})
    flags: dict[tuple[str, str], str] = {}
    dependents: dict[str, list[str]] = {}
    for name, meta, target, state, kind, rejected in links:
        dependents.setdefault(target, []).append(name)
        if rejected or (state == "closed" and kind not in ("task", "question")):
            flags[name, target] = "was rejected" if rejected else "has been superseded or retired"
        elif as_table(json.loads(meta).get("premises")).get(target, now[target]) != now[target]:
            flags[name, target] = "has changed since"
    queue = list(dict.fromkeys([*sorted(doubtful), *(name for name, _ in flags)]))
    reached = set(queue)
    for target in queue:
        for name in dependents.get(target, ()):
            flags.setdefault((name, target), "is itself flagged")
            if name not in reached:
                queue.append(name)
            reached.add(name)
    return [
        (name, "changed-premise", f"it relies on {target}, which {why}")
        for (name, target), why in flags.items()
    ]
