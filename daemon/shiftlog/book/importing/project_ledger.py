"""Importing project-ledger: one YAML file with a list of `entries`.

Entries become findings, with `status` as their `stage`. One that is `accepted`, or has a `decision` or
`alternatives`, is a decision. `rejected` is closed. Links into other files are kept in `links_elsewhere`.
"""

import re
from pathlib import Path
from typing import Any

from shiftlog.book.importing import input_files
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.records import yaml_text
from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import Link, as_list, as_table, as_text
from shiftlog.errors import ShiftlogError
from shiftlog.text.formatting import one_line

NAME = "project-ledger"
# Not "resolved" or "dead-end", which describe the problem. What was learned from it still holds.
_CLOSED_STATUSES = ("superseded", "retired", "deprecated", "obsolete", "archived", "invalidated", "retracted")
_PROPOSED_STATUSES = ("proposed", "draft", "pending")
_DECIDED_STATUSES = ("accepted", "decided", "adopted", "approved")
_DECLINED_STATUSES = ("rejected", "declined", "withdrawn", "reversed", "reverted")
_DECISION_KEYS = ("decision", "alternatives", "alternatives_considered")


def recognises(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"(?m)^\{?\s*[\"']?entries[\"']?\s*:", input_files.read(path)))


def read(path: Path, warnings: list[str]) -> list[IncomingRecord]:
    try:
        ledger = yaml_text.load(input_files.read(path))
    except ValueError as error:
        raise ShiftlogError(f"{path}: {error}. Nothing was imported.") from None
    if not isinstance(ledger, dict) or not isinstance(entries := ledger.get("entries") or [], list):
        raise ShiftlogError(f"{path}: `entries` should be a list. Nothing was imported.")
    for key in ledger:
        if key != "entries":
            warnings.append(f'the top-level key "{key}" is not an entry, and was left out')
    # A superseded or proposed entry may not show what it is. Then it is what most of the others are.
    findings = sum(not _is_decision(entry) and not _may_be_decision(entry) for entry in entries)
    mostly_decisions = sum(map(_is_decision, entries)) > findings
    records = [
        _record(entry, number, "decision" if mostly_decisions and _may_be_decision(entry) else "finding")
        for number, entry in enumerate(entries, 1)
        if entry
    ]
    record_by_id = {record.id: record for record in records}
    for record in records:
        for successor_id in as_list(record.fields.get("superseded_by"), split=True):
            if successor_id in record_by_id:
                record_by_id[successor_id].links.append(Link("supersedes", record.id))
    return records


def _is_decision(entry: Any) -> bool:
    fields = as_table(entry)
    if (stated_type := as_text(fields.get("type")).lower()) in ("decision", "finding"):
        return stated_type == "decision"
    return _status(entry) in _DECIDED_STATUSES or any(fields.get(key) for key in _DECISION_KEYS)


def _may_be_decision(entry: Any) -> bool:
    return _status(entry) in (*_PROPOSED_STATUSES, *_DECLINED_STATUSES, *_CLOSED_STATUSES, "active")


def _status(entry: Any) -> str:
    return as_text(as_table(entry).get("status")).strip().lower()


def _record(entry: Any, number: int, default_type: str) -> IncomingRecord:
    remaining = dict(entry) if isinstance(entry, dict) else {"summary": entry}

    def pop_text(key: str) -> str:
        return "".join(as_list(remaining.pop(key, None)))

    def pop_list(key: str) -> list[str]:
        return as_list(remaining.pop(key, None), split=True)

    parts = [remaining.pop(key, None) for key in ("decision", "summary", "notes")]
    body = "\n\n".join(_as_paragraph(part) for part in parts if part)
    own_id = one_line(pop_text("id"))
    title = one_line(pop_text("title")) or one_line(body, 100) or own_id or f"Entry {number}"
    record_type = "decision" if _is_decision(entry) else default_type
    record = IncomingRecord(own_id or slug(title, 60) or f"entry-{number}", record_type, title, body=body)
    if not own_id:
        record.warnings.append(f"entry {number} has no id, so it was given this one")
    status = pop_text("status").strip()
    record.set(created=remaining.pop("date", None), stage=status, tags=pop_list("tags"))
    if status.lower() in _PROPOSED_STATUSES:
        record.state = "proposed"
    elif status.lower() in (*_CLOSED_STATUSES, *_DECLINED_STATUSES):
        record.state = "closed"
        closed = remaining.get("touched") or record.fields.get("created")
        record.set(closed=closed, reason=f"{status} in the ledger")
        if status.lower() in _DECLINED_STATUSES:
            record.set(withdrawn=True)  # so it replaces nothing
    record.set_confidence(remaining.pop("confidence", None))
    record.links = [Link("related", target) for target in pop_list("relates_to")]
    record.links += [Link("supersedes", target) for target in pop_list("supersedes")]
    record.keep_unknown(remaining)
    return record


def _as_paragraph(value: Any) -> str:
    text = value if isinstance(value, str) else yaml_text.dump(value)
    return text.strip()
