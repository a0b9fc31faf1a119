"""From the text of a notes file to its entries, receipts and handover lines.

`parse` runs the reader's two steps. outline.py finds the lines that begin entries, with the help of
lines.py and stamps.py. placing.py then turns their stamps into moments. Line numbers count from 0 in those
modules, and from 1 in all that this one returns.
"""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from shiftlog.notes import marks
from shiftlog.notes.reading import json_lines, org, outline, placing
from shiftlog.notes.reading.items import Dialect, Item, Outline
from shiftlog.notes.reading.placing import Placer
from shiftlog.notes.stamps import languages
from shiftlog.notes.stamps.stamps import Stamp

_COLOURS_AND_INVISIBLES = re.compile(r"\x1b\[[0-9;]*[mK]|[\ufeff\u200b]")
_AUTHOR_START = len("## 2026-10-05 15:40:12 +01:00 [")
_ITEMS_AT_EACH_END = 50  # the newest entries are among these, whichever way the file runs


class LineSpan(NamedTuple):
    first: int
    last: int


@dataclass(slots=True)
class Entry:
    at: float  # as stamped
    precision: str  # "day", "minute" or "second"
    line: int
    end: int  # its last line
    text: str
    author: str | None  # known only for entries that shiftlog wrote
    key: str  # the same for as long as its first line is
    context: LineSpan | None  # its day heading, and the text under that
    header: int | None  # the first line of its table

    @property
    def is_recovered(self) -> bool:
        return self.author is not None and self.author.endswith(marks.RECOVERED)

    @property
    def is_owners(self) -> bool:
        return self.author is not None and self.author.endswith(marks.OWNER)

    @property
    def is_for_the_agenda(self) -> bool:
        return self.author is not None and self.author.endswith(marks.AGENDA)

    @property
    def is_first_hand(self) -> bool:
        """Whether the chat itself seems to have written the entry. Only such an entry covers its work."""
        return not (self.is_recovered or self.is_owners or self.is_for_the_agenda)

    @property
    def is_pinned(self) -> bool:
        return marks.PIN in self.text and marks.PIN in map(str.strip, self.text.split("\n")[1:])


class Mark(NamedTuple):
    """A receipt or a handover line."""

    line: int
    text: str
    key: str
    at: float | None


@dataclass
class Notes:
    """A notes file as it was read. `rows` are its lines, unchanged."""

    rows: list[str]
    entries: list[Entry] = field(default_factory=list)
    receipts: list[Mark] = field(default_factory=list)
    handovers: list[Mark] = field(default_factory=list)
    anchors: set[int] = field(default_factory=set)  # lines that give other entries their date, year or zone
    warnings: list[str] = field(default_factory=list)
    blank: bool = True

    def source(self, entry: Entry) -> str:
        """The entry's lines as they stand in the file."""
        return "\n".join(self.rows[entry.line - 1 : entry.end]).rstrip()


def parse(text: str, tz: tzinfo, written_by: float, name: str = "") -> Notes:
    """Read a notes file. `written_by` and the file's `name` help with stamps that lack a year or a date."""
    notes = Notes(text.split("\n"), blank=not text or text.isspace())
    rows = notes.rows
    # Web pages, terminals and joined files leave characters behind that would hide a stamp.
    if any(stray in text for stray in "\xa0\x1b\ufeff\u200b"):
        rows = _COLOURS_AND_INVISIBLES.sub("", text).replace("\xa0", " ").split("\n")
    front_matter = text[: marks.front_matter_end(text)]
    first = _count_lines(front_matter)
    dialect = Dialect(
        is_org=org.is_format_of(name, front_matter),
        is_json_lines=json_lines.is_format_of(name, rows),
        may_be_foreign=languages.may_be_foreign(text),
        is_foreign=languages.is_foreign(text),
    )
    scanned = outline.scan(rows, first, dialect, placing.latest_date(written_by, tz))
    items = scanned.items
    if not items and scanned.updated:
        items = [scanned.updated]
    date_field = re.search(r"(?mi)^(?:(?:#\+)?date|#\+title(?=: *\d))\s*[:=](.{0,60})", front_matter)
    file_label = f"{date_field[1] if date_field else ''} {name}"
    if all(item.kind == "own" for item in items):
        day = placing.first_full_date(file_label)
        if day and day <= datetime.fromtimestamp(written_by, tz).date():
            items = _undated_text(rows, first, scanned, day) + items
    placer = Placer(rows, items, tz, written_by, file_label)
    moments = placer.moments()
    if scanned.doubted_label is not None:
        doubt = "has one of several labelled dates, of which any may be a plan; the earliest is used"
        placer.doubts[doubt] = {scanned.doubted_label}
    repeats: dict[str, int] = {}

    def new_key(line: str) -> str:
        """A hash of the line and of how often it has come, so that identical lines get different keys."""
        repeats[line] = repeats.get(line, 0) + 1
        return blake2b(f"{repeats[line]} {line}".encode("utf-8", "replace"), digest_size=8).hexdigest()

    def mark(number: int) -> Mark:
        return Mark(number + 1, rows[number], new_key(rows[number]), marks.time_in(rows[number]))

    for item in items:
        if item.start in moments and not item.is_day_heading:
            day_heading = rows[item.day_heading.start] if item.day_heading else ""
            key = new_key(day_heading + rows[item.start].rstrip())
            notes.entries.append(_entry(item, rows[item.start], notes.rows, moments[item.start], key))
    notes.receipts = [mark(number) for number in scanned.receipts]
    notes.handovers = [mark(number) for number in scanned.handovers]
    notes.anchors = {
        number + 1 for number in placer.anchors | _recent_date_sources(items) | _clock_parts(items)
    }
    notes.warnings = [_warning(doubt, numbers) for doubt, numbers in placer.doubts.items()]
    if not notes.entries and not notes.blank:
        notes.warnings.append("No entry in this file has a time that can be placed.")
    return notes


def _count_lines(text: str) -> int:
    unfinished = 1 if text and not text.endswith("\n") else 0
    return text.count("\n") + unfinished


def _undated_text(rows: list[str], first: int, scanned: Outline, day: date) -> list[Item]:
    """The text above shiftlog's own lines as one item of `day`, or none if there is no more than headings."""
    end = min([len(rows), *scanned.handovers[:1], *(item.start for item in scanned.items[:1])])
    is_text = (n for n in range(first, end) if rows[n].strip() and not rows[n].startswith(("#", "<!--")))
    start = next((number for number in is_text if number not in scanned.receipts), None)
    if start is None:
        return []
    end = min([end, *(number for number in scanned.receipts if number > start)])
    return [Item(start, "file", Stamp(day.year, day.month, day.day), rows[start], end=end)]


def _clock_parts(items: list[Item]) -> set[int]:
    """The first lines of org's clock entries and of those that they cut short. Moving one tears a drawer."""
    cut_short = {
        above.start for above, item in pairwise(items) if item.kind == "clock" and above.end == item.start
    }
    return cut_short | {item.start for item in items if item.kind == "clock"}


def _recent_date_sources(items: list[Item]) -> set[int]:
    """The first lines of the entries from which bare times near either end of the file take their date."""
    near_ends = items[:_ITEMS_AT_EACH_END] + items[-_ITEMS_AT_EACH_END:]
    sources = (item.date_source for item in near_ends)
    return {source.start for source in sources if source and not source.is_day_heading}


def _warning(doubt: str, numbers: set[int]) -> str:
    """One warning for all the lines that share a doubt."""
    warning = f"Line {min(numbers) + 1} {doubt}."
    if len(numbers) > 1:
        warning += f" That goes for {len(numbers) - 1:,} more."
    return warning


def _entry(item: Item, scanned_row: str, rows: list[str], at: float, key: str) -> Entry:
    """The entry for an item. `scanned_row` is its first line without stray characters, which `rows` keep."""
    body, author = rows[item.start + 1 : item.end], None
    if item.stamp is None:  # shiftlog wrote it
        author = scanned_row[_AUTHOR_START : scanned_row.index("]")]
        title = item.rest
        if len(scanned_row) == len(rows[item.start]):  # nothing was taken out, so keep its no-break spaces
            title = rows[item.start][len(scanned_row) - len(item.rest) :]
        text = "\n".join([title, *body]).strip()
        if "\n\\" in text:
            text = "\n".join([title, *marks.unescaped(body)]).strip()
    else:
        text = "\n".join([item.rest, *body]).strip()
    context = LineSpan(item.day_heading.start + 1, item.day_heading.end) if item.day_heading else None
    header = item.table_header + 1 if item.kind == "table row" and item.table_header is not None else None
    precision = item.stamp.precision if item.stamp else "second"
    return Entry(at, precision, item.start + 1, item.end, text, author, key, context, header)
