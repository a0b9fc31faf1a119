"""project-ledger: one YAML file with a list of `entries`."""

import re
from pathlib import Path
from typing import Any

from shiftlog.book.importing import input_files
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.records import yaml_text
from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import Link, as_list
from shiftlog.errors import ShiftlogError
from shiftlog.text import one_line

NAME = "project-ledger"
# Not "resolved" or "dead-end", which describe the problem. What was learned from it still holds.
_CLOSED_STATUSES = ("superseded", "retired", "deprecated", "obsolete", "archived", "invalidated", "retracted")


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
    return [_record(entry, number) for number, entry in enumerate(entries, 1) if entry]


def _record(entry: Any, number: int) -> IncomingRecord:
    remaining = dict(entry) if isinstance(entry, dict) else {"summary": entry}

    def pop_text(key: str) -> str:
        return "".join(as_list(remaining.pop(key, None)))

    def pop_list(key: str) -> list[str]:
        return as_list(remaining.pop(key, None), split=True)

    parts = [remaining.pop(key, None) for key in ("summary", "notes")]
    body = "\n\n".join(_as_paragraph(part) for part in parts if part)
    own_id = one_line(pop_text("id"))
    title = one_line(pop_text("title")) or one_line(body, 100) or own_id or f"Entry {number}"
    record = IncomingRecord(own_id or slug(title, 60) or f"entry-{number}", "finding", title, body=body)
    if not own_id:
        record.warnings.append(f"entry {number} has no id, so it was given this one")
    status = pop_text("status")
    record.set(created=remaining.pop("date", None), stage=status, tags=pop_list("tags"))
    if status.lower() in _CLOSED_STATUSES:
        record.state = "closed"
        closed = remaining.get("touched") or record.fields.get("created")
        record.set(closed=closed, reason=f"{status} in the ledger")
    record.set_confidence(remaining.pop("confidence", None))
    record.links = [Link("related", target) for target in pop_list("relates_to")]
    record.keep_unknown(remaining)
    return record


def _as_paragraph(value: Any) -> str:
    text = value if isinstance(value, str) else yaml_text.dump(value)
    return text.strip()
