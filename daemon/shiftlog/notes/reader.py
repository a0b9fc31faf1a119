"""From the text of a notes file to its entries and receipts."""

import re
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from hashlib import blake2b
from typing import NamedTuple

from shiftlog.notes import marks, outline
from shiftlog.notes.outline import Item
from shiftlog.notes.placing import Placer

_STRAYS = re.compile(r"\x1b\[[0-9;]*[mK]|[\ufeff\u200b]")


@dataclass(slots=True)
class Entry:
    at: float  # as stamped
    precision: str
    line: int
    end: int  # its last line
    text: str
    author: str | None
    key: str  # the same for as long as its first line is
    context: tuple[int, int] | None  # the first and last line of its day heading
    header: int | None  # the first line of its table


class Mark(NamedTuple):
    """A receipt or a handover line."""

    line: int
    text: str
    key: str
    at: float | None


@dataclass
class Notes:
    rows: list[str]
    entries: list[Entry] = field(default_factory=list)
    receipts: list[Mark] = field(default_factory=list)
    handovers: list[Mark] = field(default_factory=list)
    anchors: set[int] = field(default_factory=set)  # lines that give other entries their date, year or zone
    warnings: list[str] = field(default_factory=list)
    blank: bool = True

    def source(self, entry: Entry) -> str:
        return "\n".join(self.rows[entry.line - 1 : entry.end]).rstrip()


def parse(text: str, tz: tzinfo, written_by: float, name: str = "") -> Notes:
    """`written_by` and the file's `name` help with stamps that leave out the year or the date."""
    notes = Notes(text.split("\n"), blank=not text or text.isspace())
    rows, start = notes.rows, marks.front_matter_end(text)
    if any(stray in text for stray in "\xa0\x1b\ufeff\u200b"):  # from web pages, terminals and joined files
        rows = _STRAYS.sub("", text).replace("\xa0", " ").split("\n")
    found = outline.scan(rows, text.count("\n", 0, start) + (0 < start == len(text) and text[-1] != "\n"))
    items = found.items or ([found.updated] if found.updated else [])
    dated = re.search(r"(?mi)^date\s*[:=](.{0,60})", text[:start])
    placer = Placer(rows, items, tz, written_by, f"{dated[1] if dated else ''} {name}")
    moments, repeats = placer.moments(), dict[str, int]()

    def key(line: str) -> str:
        repeats[line] = repeats.get(line, 0) + 1
        return blake2b(f"{repeats[line]} {line}".encode("utf-8", "replace"), digest_size=8).hexdigest()

    for item in items:
        if item.start in moments and not item.is_day:
            heading = rows[item.parent.start] if item.parent else ""
            name = key(heading + rows[item.start].rstrip())
            notes.entries.append(_entry(item, rows[item.start], notes.rows, moments[item.start], name))
    for numbers, kept in ((found.receipts, notes.receipts), (found.handovers, notes.handovers)):
        kept += [
            Mark(number + 1, rows[number], key(rows[number]), _stamped(rows[number])) for number in numbers
        ]
    lenders = {item.day.start for item in items[-50:] + items[:50] if item.day and not item.day.is_day}
    notes.anchors = {number + 1 for number in placer.anchors | lenders}
    for what, numbers in placer.doubts.items():
        notes.warnings.append(
            f"Line {min(numbers)} {what}."
            + (f" That goes for {len(set(numbers)) - 1:,} more." if len(set(numbers)) > 1 else "")
        )
    if not notes.entries and not notes.blank:
        notes.warnings.append("No entry in this file has a time that can be placed.")
    return notes


def _entry(item: Item, first: str, rows: list[str], at: float, key: str) -> Entry:
    body, author = rows[item.start + 1 : item.end], None
    if item.stamp is None:
        author, title = first[31 : first.index("]")], rows[item.start][len(first) - len(item.rest) :]
        title = title if len(first) == len(rows[item.start]) else item.rest
        text = "\n".join([title, *body]).strip()
        if "\n\\" in text:
            text = "\n".join([title, *_unescaped(body)]).strip()
    else:
        text = "\n".join([item.rest, *body]).strip()
    context = (item.parent.start + 1, item.parent.end) if item.parent else None
    header = None if item.header is None or item.kind != "row" else item.header + 1
    precision = item.stamp.precision if item.stamp else "second"
    return Entry(at, precision, item.start + 1, item.end, text, author, key, context, header)


def _unescaped(body: list[str]) -> list[str]:
    return [row[1:] if row.startswith("\\") and marks.could_mislead(row[1:]) else row for row in body]


def _stamped(row: str) -> float | None:
    try:
        stamp = re.search(marks.STAMP, row[:60])
        return datetime.fromisoformat(stamp[0][:19] + stamp[0][20:]).timestamp() if stamp else None
    except (ValueError, OverflowError):
        return None
