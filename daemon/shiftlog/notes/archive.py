"""Moving old entries, whole, to a file for each month. Undated text stays where it is."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path

from shiftlog import text
from shiftlog.notes import file, marks, reader
from shiftlog.notes.reader import Entry, Notes

POINTER = "Older entries have moved to "
_KEEP = 0.75  # of the budget, so that the next day's notes fit too


def folder(notes: Path) -> Path:
    return notes.with_name(f"{notes.stem}-archive")


def months(notes: Path) -> list[Path]:
    """The monthly files, oldest first."""
    return sorted(folder(notes).glob("[0-9]*.md"))


@dataclass
class ArchivePlan:
    entries: list[Entry] = field(default_factory=list)
    marks: int = 0  # receipts and handover lines
    lines: set[int] = field(default_factory=set)
    by_month: dict[str, list[str]] = field(default_factory=dict)


def plan(notes: Notes, budget: int, tz: tzinfo, now: float) -> ArchivePlan:
    """Oldest first. The newest entry, receipt and handover line always stay."""
    made, sizes = ArchivePlan(), [text.size(row) + 1 for row in notes.rows]
    if sum(sizes) - 1 <= budget:
        return made
    excess = sum(sizes) - budget * _KEEP
    real = [entry for entry in notes.entries if entry.at <= now] or notes.entries
    newest = max(reversed(real), key=lambda entry: entry.at, default=None)
    units: list[tuple[float, int, Entry | None]] = [
        (entry.at, entry.line, entry)
        for entry in notes.entries
        if entry is not newest and entry.line not in notes.anchors and entry.at <= now
    ]
    units += [(mark.at, mark.line, None) for mark in (*notes.receipts[1:], *notes.handovers[:-1]) if mark.at]
    chosen = []
    for at, line, entry in sorted(units, key=lambda unit: unit[:2]):
        if excess <= 0:
            break
        last = entry.end if entry else _end_of_mark(notes, line)
        made.lines.update(range(line, last + 1))
        excess -= sum(sizes[line - 1 : last])
        chosen.append((line, at, entry))
    latest: dict[str, Entry | None] = {}
    for line, at, entry in sorted(chosen, key=lambda unit: unit[0]):
        month = f"{datetime.fromtimestamp(at, tz):%Y-%m}"
        block = standalone(notes, entry, latest.get(month)) if entry else f"{notes.rows[line - 1]}\n\n"
        made.by_month.setdefault(month, []).append(block)
        latest[month] = entry
    made.entries = [entry for _, _, entry in chosen if entry]
    made.marks = len(chosen) - len(made.entries)
    # A day heading goes with the last of its entries. The file's title stays.
    needed = {entry.context for entry in notes.entries if entry.line not in made.lines}
    for first, last in {entry.context for entry in made.entries if entry.context} - needed:
        if first not in notes.anchors and not notes.rows[first - 1].startswith("# "):
            made.lines.update(range(first, last + 1))
    return made


def _end_of_mark(notes: Notes, line: int) -> int:
    """A heading takes the blank line under it along."""
    has_gap = line < len(notes.rows) - 1 and not notes.rows[line].strip()
    return line + 1 if has_gap and notes.rows[line - 1].startswith("#") else line


def standalone(notes: Notes, entry: Entry, previous: Entry | None) -> str:
    """An entry's lines, with its day heading and table header unless `previous` has brought them."""
    rows = []
    if entry.context and not (previous and previous.context == entry.context):
        rows += notes.rows[entry.context[0] - 1 : entry.context[1]]
    within = entry.context and entry.header and entry.context[0] < entry.header <= entry.context[1]
    if entry.header and not within and not (previous and previous.header == entry.header):
        rows += ["", *notes.rows[entry.header - 1 : entry.header + 1]]
    return "\n".join([*rows, *notes.rows[entry.line - 1 : entry.end]]) + "\n"


def shrink(path: Path, budget: int, tz: tzinfo, now: float) -> ArchivePlan:
    """The archive is written first, so a crash between the two steps repeats text and loses none."""
    made = ArchivePlan()

    def change(raw: bytes) -> bytes:
        nonlocal made
        notes = reader.parse(text.decode(raw), tz, path.stat().st_mtime, path.name)
        made = plan(notes, budget, tz, now)
        if not made.lines:
            return raw
        for month, blocks in made.by_month.items():
            batch = "".join(blocks).strip("\n") + "\n"
            target = folder(path) / f"{month}.md"
            if not file.read(target).text.endswith(batch):
                file.append(target, batch, like=path)
        style, rows = file.split(raw)
        kept = [row for number, row in enumerate(rows, 1) if number not in made.lines]
        if not any(row.startswith(POINTER) for row in kept):
            at = _below_receipts(kept)
            kept.insert(at, f"{POINTER}{folder(path).name}/, a file for each month.{style.newline * 2}")
        return file.join(style, kept)

    if path.exists() and path.stat().st_size * 3 > budget:  # a byte on disk is at most three of UTF-8
        file.rewrite(path, change)
    return made


def holds(path: Path, entries: list[Entry], notes: Notes) -> set[str]:
    """The keys of those entries that are in one of the monthly files."""
    found = set()
    for month in months(path):
        content = file.read(month).text
        first_lines = set(map(str.rstrip, content.split("\n")))
        found |= {
            e.key
            for e in entries
            if notes.rows[e.line - 1].rstrip() in first_lines and notes.source(e) in content
        }
    return found


def _below_receipts(rows: list[str]) -> int:
    head = "".join(rows[:2000])
    at = len(re.findall(r"\n", head[: marks.front_matter_end(head)]))
    while at < len(rows) and (not rows[at].strip() or marks.RECEIPT.match(rows[at])):
        at += 1
    return at
