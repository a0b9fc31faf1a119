"""`book import`: adds what is new, brings over what changed, and leaves alone what changed on both sides."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftlog.book.cache import queries
from shiftlog.book.importing import agent_notebook, incoming, project_ledger, runbook, work_ledger
from shiftlog.book.importing.incoming import Incoming
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import hashes, parsing
from shiftlog.book.records.record import Link, Record
from shiftlog.errors import ShiftlogError
from shiftlog.text import printable

FORMATS = (project_ledger, work_ledger, runbook, agent_notebook)


@dataclass
class Report:
    format: str
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def run(book: Notebook, path: Path, audience: str, *, dry_run: bool) -> Report:
    path.stat()
    reader = next((candidate for candidate in FORMATS if candidate.recognises(path)), None)
    if reader is None:
        known = ", ".join(candidate.NAME for candidate in FORMATS)
        raise ShiftlogError(f"{path} is not in a format that can be imported. Those are: {known}.")
    report = Report(reader.NAME)
    arrivals = _with_unique_ids(reader.read(path, report.warnings))
    existing = {row["id"]: row for row in queries.select(book.db, "1")}
    names = existing.keys() | {arrival.id for arrival in arrivals}
    top, real = book.place.project, os.path.realpath(path)
    origin = os.path.relpath(real, top) if top and Path(real).is_relative_to(top) else path.resolve().name
    for arrival in arrivals:
        made = _as_record(book, arrival, names, audience)
        made.meta["imported"] = {
            "format": reader.NAME,
            "from": origin,
            "as": _digest(made),
            "log": hashes.of(made.log),
        }
        report.warnings += [f"{arrival.id}: {warning}" for warning in arrival.warnings]
        if row := existing.get(arrival.id):
            _update(book, made, Path(row["path"]), json.loads(row["meta"]).get("imported"), report, dry_run)
            continue
        report.added.append(arrival.id)
        if not dry_run:  # no fsync for each: the original is still there, and `check` finds a torn file
            made.path.parent.mkdir(parents=True, exist_ok=True)
            with open(made.path, "x", encoding="utf-8") as file:
                file.write(made.render())
            book.split_long_log(made)
    return report


def _update(book: Notebook, made: Record, path: Path, before: Any, report: Report, dry_run: bool) -> None:
    now = made.meta["imported"]
    if not isinstance(before, dict) or before.get("format") != now["format"]:
        problem = "another record here has this id"
    elif (before.get("as"), before.get("log")) == (now["as"], now["log"]):
        report.unchanged += 1
        return
    elif before.get("from") != now["from"]:
        problem = f"a different record with this id came from {before.get('from')}"
    elif _digest(ours := parsing.load(path, made.audience)) != before.get("as") or ours.is_guarded:
        problem = "it has changed both here and in the original"
    else:
        report.updated.append(made.id)
        if not dry_run:
            book.change(ours, lambda it: _take_over(it, made), f"Updated from {now['from']}")
        return
    report.conflicts.append(made.id)
    report.warnings.append(f"{made.id}: {problem}, so it was left as it is")


def _take_over(ours: Record, theirs: Record) -> None:
    """Our log only grows: it gains the entries that it lacks."""
    ours.meta, ours.body = theirs.meta, theirs.body
    had = ours.log + (ours.cold_log_path.read_text(encoding="utf-8") if ours.cold_log_path.exists() else "")
    blocks = (f"## {title}\n{text}".strip() for title, text in incoming.sections(theirs.log)[1:])
    ours.log += "".join(f"\n{block}\n" for block in blocks if block not in had)


def _as_record(book: Notebook, arrival: Incoming, names: set[str], audience: str) -> Record:
    made = book.new(arrival.type, arrival.title, audience, arrival.id)
    made.set(state=arrival.state, created=None, by=None)
    made.meta |= arrival.fields
    made.body, made.log = printable(arrival.body).strip("\n"), arrival.log
    made.set_links([Link(*link) for link in arrival.links if link[1] in names])
    if elsewhere := [f"{relation}:{target}" for relation, target in arrival.links if target not in names]:
        made.set(links_elsewhere=elsewhere)
        arrival.warnings.append(f"{', '.join(elsewhere)} is not here; kept in links_elsewhere")
    return made


def _with_unique_ids(arrivals: list[Incoming]) -> list[Incoming]:
    taken: set[str] = set()
    for arrival in arrivals:
        given, number = arrival.id, 1
        while arrival.id in taken:
            arrival.id = f"{given}-{(number := number + 1)}"
        if number > 1:
            arrival.warnings.append(f"the id {given} is used more than once, so this one was renamed")
        taken.add(arrival.id)
    return arrivals


def _digest(found: Record) -> str:
    meta = {name: value for name, value in found.meta.items() if name != "imported"}
    return hashes.of([meta, found.body])
