"""project-ledger: one YAML file with a list of `entries`."""

import re
from pathlib import Path
from typing import Any

from shiftlog.book.importing import incoming
from shiftlog.book.importing.incoming import Incoming
from shiftlog.book.records import yaml_text
from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import as_list
from shiftlog.errors import ShiftlogError
from shiftlog.text import one_line

NAME = "project-ledger"
_ENDED = ("superseded", "retired", "deprecated", "obsolete", "archived", "invalidated", "retracted")


def recognises(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"(?m)^\{?\s*[\"']?entries[\"']?\s*:", incoming.read(path)))


def read(path: Path, warnings: list[str]) -> list[Incoming]:
    try:
        ledger = yaml_text.load(incoming.read(path))
    except ValueError as error:
        raise ShiftlogError(f"{path}: {error}. Nothing was imported.") from None
    if not isinstance(ledger, dict) or not isinstance(entries := ledger.get("entries") or [], list):
        raise ShiftlogError(f"{path}: `entries` should be a list. Nothing was imported.")
    warnings += [
        f'the top-level key "{name}" is not an entry, and was left out'
        for name in ledger
        if name != "entries"
    ]
    return [
        _entry(entry if isinstance(entry, dict) else {"summary": entry}, n)
        for n, entry in enumerate(entries, 1)
        if entry
    ]


def _entry(given: dict[str, Any], number: int) -> Incoming:
    rest = dict(given)
    texts = [rest.pop(name, None) for name in ("summary", "notes")]
    body = "\n\n".join(
        (part if isinstance(part, str) else yaml_text.dump(part)).strip() for part in texts if part
    )
    name = one_line("".join(as_list(rest.pop("id", None))))
    title = (
        one_line("".join(as_list(rest.pop("title", None))))
        or one_line(body, 100)
        or name
        or f"Entry {number}"
    )
    made = Incoming(name or slug(title, 60) or f"entry-{number}", "finding", title, body=body)
    if not name:
        made.warnings.append(f"entry {number} has no id, so it was given this one")
    # "resolved" and "dead-end" describe the problem. What was learned from it still holds.
    status = "".join(as_list(rest.pop("status", None)))
    made.put(created=rest.pop("date", None), stage=status, tags=as_list(rest.pop("tags", None), split=True))
    if status.lower() in _ENDED:
        made.state = "closed"
        made.put(closed=rest.get("touched") or made.fields.get("created"), reason=f"{status} in the ledger")
    made.put_confidence(rest.pop("confidence", None))
    made.links = [("related", target) for target in as_list(rest.pop("relates_to", None), split=True)]
    made.keep(rest)
    return made
