"""Flags: reasons not to rely on a record.

They are worked out when the cache changes, for the hook to show.
"""

import json
import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.cache import changed_rules, evidence, queries
from shiftlog.book.place import Place
from shiftlog.book.records import reviews, sources
from shiftlog.book.records.record import Record, as_table
from shiftlog.system import files


class FlagKind(StrEnum):
    CHANGED_PREMISE = "changed-premise"
    CHANGED_RULE = "changed-rule"
    CHANGED_SOURCE = "changed-source"
    CONFLICT = "conflict"
    FAILED_AUDIT = "failed-audit"
    REWRITTEN_LOG = "rewritten-log"
    TAMPERED = "tampered"
    VOID_REVIEW = "void-review"


class Flag(NamedTuple):
    id: str
    kind: FlagKind
    message: str


def update(db: sqlite3.Connection, place: Place) -> None:
    """Work out every flag afresh, and store them in the cache."""
    flags = [*_source_flags(db, place), *_claim_flags(db), *_conflict_flags(db)]
    flags += _premise_flags(db, {flag.id for flag in flags if flag.kind != FlagKind.VOID_REVIEW})
    for rule in changed_rules.all_of(db):
        message = f"{rule.change}. A person can put it back, or run `shiftlog book accept {rule.id}`"
        flags.append(Flag(rule.id, FlagKind.CHANGED_RULE, message))
    db.execute("DELETE FROM flags")
    db.executemany("INSERT INTO flags VALUES (?, ?, ?)", flags)


def messages(db: sqlite3.Connection, record_id: str) -> list[str]:
    """Why this record is flagged."""
    return [message for (message,) in db.execute("SELECT message FROM flags WHERE id = ?", (record_id,))]


def _conflict_flags(db: sqlite3.Connection) -> Iterator[Flag]:
    for row in queries.select(db, "conflict != ''"):
        yield Flag(row["id"], FlagKind.CONFLICT, f"{row['path']} has git's conflict markers")


def _source_flags(db: sqlite3.Connection, place: Place) -> Iterator[Flag]:
    """Flag each source whose original has changed. A file is hashed again only if its fingerprint has."""
    for row in queries.select(db, "type = 'source' AND json_extract(meta, '$.original') IS NOT NULL"):
        original = as_table(json.loads(row["meta"]).get("original"))
        path = sources.location(place, row["audience"], original)
        fingerprint = files.fingerprint(path)
        current_hash = row["original_hash"]
        if str(path) != row["original"] or fingerprint != row["original_signature"]:
            current_hash = sources.hash_of(path)
            db.execute(
                "UPDATE records SET original = ?, original_signature = ?, original_hash = ? WHERE rowid = ?",
                (str(path), fingerprint, current_hash, row["rowid"]),
            )
        if current_hash != original.get("sha256") and row["state"] != "closed":
            fault = "is not as it was taken in" if current_hash else "cannot be read"
            yield Flag(row["id"], FlagKind.CHANGED_SOURCE, f"{path} {fault}")


def _claim_flags(db: sqlite3.Connection) -> Iterator[Flag]:
    """Flag each guarded or reviewed record that no longer agrees with its reviews or its acceptance."""
    for row in queries.select(db, "governed"):
        record = Record(json.loads(row["meta"]), path=Path(row["path"]))
        accepted = record.get_table("accepted")
        verdicts = reviews.verdicts(record, evidence.review_hash(db, record, row["digest"]))
        if message := _tampering(record, row["digest"]):
            yield Flag(record.id, FlagKind.TAMPERED, message)
        if record.state == "proposed" and reviews.all_of(record) and not verdicts:
            message = "it has changed since its review. It needs a new one"
            yield Flag(record.id, FlagKind.VOID_REVIEW, message)
        if record.state == "active" and "reject" in verdicts.values() and not accepted:
            message = "a reviewer rejected it as it stands. See `book show`"
            yield Flag(record.id, FlagKind.FAILED_AUDIT, message)
        logged = db.execute("SELECT digest FROM logged WHERE record = ?", (row["rowid"],))
        entries_now = {entry_hash for (entry_hash,) in logged}
        entries_when_accepted = set(str(accepted.get("log") or "").split())
        if entries_when_accepted - entries_now:
            message = "entries that its log had when it was accepted are changed or gone"
            yield Flag(record.id, FlagKind.REWRITTEN_LOG, message)


def _tampering(record: Record, content_hash: str) -> str | None:
    """How an active, guarded record differs from what was accepted, or None if it does not."""
    accepted = record.get_table("accepted")
    if record.state != "active" or not (record.is_guarded or accepted):
        return None
    if not record.is_guarded or accepted.get("content") != content_hash:
        fault = "has changed since it was accepted" if accepted else "is active, and was never accepted"
        return f"it is guarded, and {fault}. Put it back, and add a successor"
    if obstacle := reviews.obstacle(record, str(accepted.get("hash"))):
        return f"it is guarded and active, but {obstacle}"
    return None


def _premise_flags(db: sqlite3.Connection, flagged_ids: set[str]) -> list[Flag]:
    """Flag each open record that relies, however indirectly, on one that is changed, retired or flagged."""
    links = db.execute(
        "SELECT records.id, records.meta, target, other.state, other.type, other.rejected FROM links"
        " JOIN records ON records.rowid = record JOIN records AS other ON other.id = target"
        " WHERE relation = 'relies-on' AND records.state != 'closed'"
    ).fetchall()
    current_hashes = evidence.premise_hashes(db, {link["target"] for link in links})
    faults: dict[tuple[str, str], str] = {}  # by the ids of the dependent and its premise
    dependents: dict[str, list[str]] = {}
    for dependent, meta, premise, premise_state, premise_type, is_rejected in links:
        dependents.setdefault(premise, []).append(dependent)
        if is_rejected:
            faults[dependent, premise] = "was rejected"
        elif premise_state == "closed" and premise_type not in ("task", "question"):
            faults[dependent, premise] = "has been superseded or retired"
        else:
            recorded_hashes = as_table(json.loads(meta).get("premises"))
            if premise in recorded_hashes and recorded_hashes[premise] != current_hashes[premise]:
                faults[dependent, premise] = "has changed since"
    queue = list(dict.fromkeys([*sorted(flagged_ids), *(dependent for dependent, _ in faults)]))
    reached = set(queue)
    for premise in queue:
        for dependent in dependents.get(premise, ()):
            faults.setdefault((dependent, premise), "is itself flagged")
            if dependent not in reached:
                queue.append(dependent)
                reached.add(dependent)
    return [
        Flag(dependent, FlagKind.CHANGED_PREMISE, f"it relies on {premise}, which {fault}")
        for (dependent, premise), fault in faults.items()
    ]
