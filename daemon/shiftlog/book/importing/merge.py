"""`book import`: adds what is new, brings over what changed, and leaves alone what changed on both sides."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Row

from shiftlog.book.cache import queries
from shiftlog.book.importing import agent_notebook, markdown, project_ledger, runbook, work_ledger
from shiftlog.book.importing.incoming import IncomingRecord
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, parsing
from shiftlog.book.records.record import Record
from shiftlog.errors import ShiftlogError
from shiftlog.text.formatting import printable

FORMATS = (project_ledger, work_ledger, runbook, agent_notebook)


@dataclass
class ImportReport:
    format: str
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def run(book: Notebook, path: Path, audience: str, *, dry_run: bool) -> ImportReport:
    """Import the file or folder at `path`. Call this inside `Notebook.writing`, unless it is a dry run."""
    path.stat()  # so that a missing path is reported as missing, and not as an unknown format
    reader = next((candidate for candidate in FORMATS if candidate.recognises(path)), None)
    if reader is None:
        known = ", ".join(candidate.NAME for candidate in FORMATS)
        raise ShiftlogError(f"{path} is not in a format that can be imported. Those are: {known}.")
    report = ImportReport(reader.NAME)
    incoming_records = reader.read(path, report.warnings)
    _make_ids_unique(incoming_records)
    existing = {row["id"]: row for row in queries.select(book.db)}
    known_ids = existing.keys() | {incoming.id for incoming in incoming_records}
    origin = _origin(book, path)
    for incoming in incoming_records:
        record = _as_record(book, incoming, known_ids, audience)
        record.meta["imported"] = {
            "format": reader.NAME,
            "from": origin,
            "as": _hash_without_log(record),
            "log": hashes.of(record.log),
        }
        report.warnings += [f"{incoming.id}: {warning}" for warning in incoming.warnings]
        if row := existing.get(incoming.id):
            _update(book, record, row, report, dry_run=dry_run)
        else:
            report.added.append(incoming.id)
            if not dry_run:
                _save_new(book, record)
    return report


def _origin(book: Notebook, path: Path) -> str:
    """The name of an import's origin: its path in the project, or else its file name alone."""
    project, real_path = book.place.project, os.path.realpath(path)
    if project and Path(real_path).is_relative_to(project):
        return os.path.relpath(real_path, project)
    return path.resolve().name


def _save_new(book: Notebook, record: Record) -> None:
    """Write a record with no fsync, for speed. The original is still there, and `check` finds a torn file."""
    record.path.parent.mkdir(parents=True, exist_ok=True)
    with open(record.path, "x", encoding="utf-8") as file:
        file.write(record.render())
    book.split_long_log(record)


def _update(book: Notebook, theirs: Record, our_row: Row, report: ImportReport, *, dry_run: bool) -> None:
    """Bring the imported changes into a record that is already here, or report why that cannot be done."""

    def report_conflict(problem: str) -> None:
        report.conflicts.append(theirs.id)
        report.warnings.append(f"{theirs.id}: {problem}, so it was left as it is")

    last_import, this_import = json.loads(our_row["meta"]).get("imported"), theirs.meta["imported"]
    if not isinstance(last_import, dict) or last_import.get("format") != this_import["format"]:
        report_conflict("another record here has this id")
    elif last_import.get("as") == this_import["as"] and last_import.get("log") == this_import["log"]:
        report.unchanged += 1
    elif last_import.get("from") != this_import["from"]:
        report_conflict(f"a different record with this id came from {last_import.get('from')}")
    else:
        ours = parsing.load(Path(our_row["path"]), theirs.audience)
        if _hash_without_log(ours) != last_import.get("as") or ours.is_guarded:
            report_conflict("it has changed both here and in the original")
            return
        report.updated.append(theirs.id)
        if not dry_run:
            log_text = f"Updated from {this_import['from']}"
            book.change(ours, lambda current: _take_over(current, theirs), log_text)


def _take_over(ours: Record, theirs: Record) -> None:
    """Give our record the imported front matter and body, and add the log entries that it lacks."""
    ours.meta, ours.body = theirs.meta, theirs.body
    our_whole_log = ours.log
    if ours.cold_log_path.exists():
        our_whole_log += ours.cold_log_path.read_text(encoding="utf-8")
    entries = (f"## {title}\n{text}".strip() for title, text in markdown.sections(theirs.log)[1:])
    ours.log += "".join(f"\n{entry}\n" for entry in entries if entry not in our_whole_log)


def _as_record(book: Notebook, incoming: IncomingRecord, known_ids: set[str], audience: str) -> Record:
    """The record to save. Links to unknown ids go to `links_elsewhere`, with a warning on `incoming`."""
    incoming.settle_dates()
    record = book.new(incoming.type, incoming.title.strip(), audience, incoming.id)
    record.set(state=incoming.state, created=None, by=None)
    record.meta |= incoming.fields
    record.body = printable(incoming.body).strip("\n")
    record.log = incoming.log
    record.set_links([link for link in incoming.links if link.target in known_ids])
    elsewhere = [f"{relation}:{target}" for relation, target in incoming.links if target not in known_ids]
    if elsewhere:
        record.set(links_elsewhere=elsewhere)
        incoming.warnings.append(f"{', '.join(elsewhere)} is not here; kept in links_elsewhere")
    return record


def _make_ids_unique(incoming_records: list[IncomingRecord]) -> None:
    """Add a number to each id that an earlier record has."""
    taken: set[str] = set()
    for incoming in incoming_records:
        own_id, number = incoming.id, 1
        while incoming.id in taken:
            number += 1
            incoming.id = f"{own_id}-{number}"
        if number > 1:
            incoming.warnings.append(f"the id {own_id} is used more than once, so this one was renamed")
        taken.add(incoming.id)


def _hash_without_log(record: Record) -> str:
    meta = {key: value for key, value in record.meta.items() if key != "imported"}
    return hashes.of([meta, record.body])
