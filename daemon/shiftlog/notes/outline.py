"""Which lines of a notes file begin entries, and where each entry ends.

`scan` walks the file once, passing over code fences and comments. It asks lines.py whether a line, taken
alone, looks like the start of an entry. It then decides by what surrounds the line: a stamp does not count
in a plan or in indented code, nor where the entry above only mentions it. The result is a list of items
whose stamps are still as written. placing.py turns those into moments.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from shiftlog.notes import lines, marks
from shiftlog.notes.lines import StampedLine
from shiftlog.notes.stamps import Stamp

# A quick test that saves reading most lines: their first word is no number, [author], day, month or label.
_MAY_BE_STAMPED = re.compile(
    r"[\W_]{0,40}+(?:\d|[\w./-]{1,40}+\]|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct"
    r"|nov|dec|date|time|when|logged|session|entry|update|shift|last|modified|edited)\D{0,30}\d|the \d)",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s|\s*\|")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_TABLE_RULE = re.compile(r"\s*\|?[\s:|-]*-[\s:|-]*$")
_COMMENT_END = "-->"
_PLAN_LABEL_LIMIT = 60  # characters; a longer line is a sentence, and no label such as "Next steps:"
_UNDERLINE_SLACK = 3  # by how many characters an underline may be longer or shorter than its heading
_CODE_INDENT = 4  # Markdown takes a line that is indented this far for code
_NO_LEVEL = 7  # the level of a line that is no heading: below Markdown's six, so any heading outranks it


@dataclass(slots=True)
class Item:
    """A stamped line and the lines under it. Line numbers count from 0, and `end` is one past the last."""

    start: int
    kind: lines.Kind | Literal["own"]  # "own" is a heading that shiftlog wrote
    stamp: Stamp | None  # None for shiftlog's own headings, whose fixed form is quicker to read directly
    rest: str  # the text of the first line, after the stamp
    level: int = _NO_LEVEL
    indent: int = 0
    stamp_first: bool = True
    end: int = 0
    date_source: "Item | None" = None  # what a bare time takes its date from
    day_heading: "Item | None" = None  # the day heading that this is under
    is_day_heading: bool = False  # it has a date alone and entries under it, so it is no entry itself
    table_header: int | None = None  # the first line of a table row's table


@dataclass
class Outline:
    """The parts of a notes file, in the file's order. Receipts and handover lines are line numbers."""

    items: list[Item] = field(default_factory=list)
    receipts: list[int] = field(default_factory=list)
    handovers: list[int] = field(default_factory=list)
    updated: Item | None = None  # the first "Last updated: ..." line that has a date


def scan(rows: list[str], first: int) -> Outline:
    """The outline of a file's lines, from line `first` on. That is the line after the front matter."""
    scanner = _Scanner(rows)
    quoted_spans = quoted(rows, first)
    number = first
    while number < len(rows):
        if number in quoted_spans:
            number = quoted_spans[number]
        else:
            scanner.read_line(number)
        number += 1
    scanner.end_item(len(rows))
    return scanner.outline


def quoted(rows: list[str], first: int = 0) -> dict[int, int]:
    """The first and last line of each code fence and comment. One that is never closed is left out."""
    candidates = [
        n for n in range(first, len(rows)) if "```" in rows[n] or "~~~" in rows[n] or "--" in rows[n]
    ]
    spans, unclosed = _pair_delimiters(rows, candidates)
    if unclosed:
        # A later entry's opening fence may have been taken for the end of the one that was left open.
        # So pair them again, and let no span run past a heading that shiftlog wrote.
        own_headings = {n for n in range(first, len(rows)) if marks.OWN_HEADING.match(rows[n])}
        spans, _ = _pair_delimiters(rows, sorted({*candidates, *own_headings}), own_headings)
    return spans


def _pair_delimiters(
    rows: list[str], candidates: list[int], barriers: set[int] | None = None
) -> tuple[dict[int, int], bool]:
    """The closing line for each line that opens a fence or comment, and whether one is open at the end.

    Only the lines in `candidates` are looked at. A span that reaches one of the `barriers` is dropped.
    """
    spans, opened_at, delimiter = {}, None, ""
    for number in candidates:
        row = rows[number].strip()
        if barriers and number in barriers:
            opened_at = None
        elif opened_at is None:
            if fence := marks.FENCE.match(rows[number]):
                opened_at, delimiter = number, fence[1]
            elif row.startswith("<!--") and _COMMENT_END not in row:
                opened_at, delimiter = number, _COMMENT_END
        elif _closes(row, delimiter):
            spans[opened_at] = number
            opened_at = None
    return spans, opened_at is not None


def _closes(row: str, delimiter: str) -> bool:
    """Whether `row` ends a comment or a fence. A closing fence is alone on its line, and may be longer."""
    if delimiter == _COMMENT_END:
        return _COMMENT_END in row
    return row.startswith(delimiter) and not row.strip(delimiter[0])


class _Scanner:
    """Builds an outline from one line after another, and remembers what each line stands under."""

    def __init__(self, rows: list[str]) -> None:
        self.rows = rows
        self.outline = Outline()
        self.current: Item | None = None  # the item whose end has not come yet
        self.section: Item | None = None  # the stamped heading that we are under
        self.title: Item | None = None  # the top heading that we are under, if it has a date
        self.date_source: Item | None = None  # what the next bare time will take its date from
        # The level of the heading over a plan; _NO_LEVEL under a label such as "Next:"; 0 outside plans.
        self.plan_level = 0
        self.table_header: int | None = None  # the first line of the table that we are in

    def end_item(self, number: int) -> None:
        """End the current item, if there is one, just above line `number`."""
        if self.current:
            self.current.end = number
            self.current = None

    def read_line(self, number: int) -> None:
        row = self.rows[number]
        if not row or row.isspace():
            return
        if "#" in row[:4]:  # a heading may be indented by three spaces
            if match := marks.OWN_HEADING.match(row):
                self._read_own_heading(number, match)
                return
            if match := lines.HEADING_PREFIX.match(row):
                self._read_heading(number, len(match[1]), row[match.end() :])
                return
        after_blank = number == 0 or not self.rows[number - 1].strip()
        next_row = self.rows[number + 1] if number + 1 < len(self.rows) else ""
        if after_blank and next_row[:3] in ("===", "---") and _is_underlined(row, next_row):
            self._read_heading(number, 1 if next_row[0] == "=" else 2, row)
            return
        if after_blank and self.plan_level == _NO_LEVEL and not _LIST_ITEM.match(row):
            self.plan_level = 0  # a plan under a label ends at the next paragraph
        self._read_body_line(number, row, after_blank, next_row)

    def _read_body_line(self, number: int, row: str, after_blank: bool, next_row: str) -> None:
        """Read a line that is no heading. It may begin an item or a plan, or be a receipt."""
        if self.current and self.current.kind in ("bullet", "table row"):
            leaves_list = after_blank and not row[0].isspace() and not _LIST_ITEM.match(row)
            if leaves_list or self.current.kind == "table row":
                self.end_item(number)

        in_table = row.lstrip().startswith("|")
        if not in_table:
            self.table_header = None
        elif "-" in next_row and _TABLE_RULE.match(next_row):
            self.table_header = number

        line = None
        if in_table and not self.plan_level:
            header = "" if self.table_header is None else self.rows[self.table_header]
            line = lines.read_table_row(row, header)
        elif _MAY_BE_STAMPED.match(row):
            line = lines.read_text_line(row, "" if after_blank else self.rows[number - 1])

        if line and self._accept(line, indent := _indent(row), after_blank):
            self._begin_item(number, line, _NO_LEVEL, indent)
        elif not self.current and marks.RECEIPT.match(row):
            self.outline.receipts.append(number)
        elif len(row) < _PLAN_LABEL_LIMIT and not self.plan_level and _is_plan_label(row):
            self.plan_level = _NO_LEVEL

    def _accept(self, line: StampedLine, indent: int, after_blank: bool) -> bool:
        """Whether a stamped line that is no heading begins an item here. It may also end a plan."""
        if line.kind == "updated":
            return True
        section, current = self.section, self.current
        has_date = bool(line.stamp.month)
        has_date_and_time = has_date and line.stamp.seconds is not None
        same_kind = current is not None and current.kind == line.kind

        if self.plan_level:
            # "Next: ..." may be the last line of an entry. Then another entry of its kind ends the plan.
            is_next_entry = same_kind and line.kind == "bare" and has_date_and_time and not indent
            if not (is_next_entry and self.plan_level == _NO_LEVEL):
                return False
            self.plan_level = 0
        if current and current.kind == "bullet" and indent > current.indent:
            # A nested line counts only as a bare time under a bare date.
            return not has_date and current.stamp is not None and current.stamp.seconds is None
        if indent >= _CODE_INDENT and not (current and same_kind and current.indent == indent):
            return False
        if has_date_and_time or section is None:
            return True
        if not has_date and same_kind and current is not section:  # one more in a list of times
            return True

        # Inside an entry, a date or a time alone is more likely something that the entry mentions.
        if has_date:
            stands_alone = line.kind == "bare" and after_blank
            return stands_alone or (section is self.title and not section.stamp_first)
        return section.stamp is not None and (section.stamp.seconds is None or section is self.title)

    def _read_own_heading(self, number: int, match: re.Match[str]) -> None:
        """Read a heading that shiftlog wrote: a handover line or an entry. It counts even in a plan."""
        self.end_item(number)
        self.plan_level, self.section = 0, None
        if match["author"] == "shiftlog":
            self.outline.handovers.append(number)
        else:
            item = Item(number, "own", None, self.rows[number][match.end() :], level=2)
            self.current = self.section = self.date_source = item
            self.outline.items.append(item)

    def _read_heading(self, number: int, level: int, text: str) -> None:
        """Read any other heading. It ends the plan or section of a heading at its level or deeper."""
        if level <= self.plan_level:
            self.plan_level = 0
        line = None if self.plan_level else lines.read_heading(text)
        if self.section and level <= self.section.level:
            self.section = None
        if level == 1:
            self.title = None
        if line:
            self._begin_item(number, line, level, 0)
            return
        # With no stamp, it is part of the stamped heading above it, but ends any other kind of item.
        if not self.section or self.current is not self.section:
            self.end_item(number)
        if not self.section or self.section is self.title:
            self.date_source = self.section = self.title
        if not self.current and marks.RECEIPT.match(text):
            self.outline.receipts.append(number)
        if not self.plan_level and level > 1 and lines.PLAN.search(text[: lines.STAMP_REACH]):
            self.plan_level = level

    def _begin_item(self, number: int, line: StampedLine, level: int, indent: int) -> None:
        """Make an item of a stamped line, and link it to its day heading and the source of its date."""
        item = Item(number, line.kind, line.stamp, line.rest, level, indent, line.stamp_first)
        item.table_header = self.table_header
        has_date = bool(line.stamp.month)
        if line.kind == "updated":
            item.end = number + 1
            if has_date and not self.outline.updated:
                self.outline.updated = item
            return

        above, repeats_day = self.date_source, False
        if above and above.stamp and above.stamp.seconds is None and _is_under(above, level, has_date):
            above.is_day_heading = True
            item.day_heading = above
            repeats_day = above.stamp.day == line.stamp.day
        if not has_date:
            item.date_source = above
        elif not repeats_day:
            self.date_source = item

        self.end_item(number)
        self.current = item
        self.outline.items.append(item)
        if line.kind == "heading":
            self.section = item
            if level == 1 and has_date:
                self.title = item


def _indent(row: str) -> int:
    spaced = row.expandtabs(_CODE_INDENT)
    return len(spaced) - len(spaced.lstrip())


def _is_under(day: Item, level: int, has_date: bool) -> bool:
    """Whether a stamped line at `level` belongs under `day`, an item that has a date and no time."""
    if day.kind != "heading":
        return not has_date
    return level > day.level or (level == day.level and not has_date)


def _is_underlined(row: str, next_row: str) -> bool:
    """Whether `next_row` makes `row` a heading. Dashes are as often a rule, so they must match its length."""
    fits = next_row[0] == "=" or abs(len(next_row.rstrip()) - len(row.rstrip())) <= _UNDERLINE_SLACK
    return fits and bool(_UNDERLINE.match(next_row)) and not _LIST_ITEM.match(row)


def _is_plan_label(row: str) -> bool:
    """Whether this line introduces a plan, as "Next steps:" or a bold "Plan" does."""
    return (
        row.rstrip().endswith((":", "**", ":*", "__", ":_"))
        and lines.PLAN.search(lines.without_emphasis(row)) is not None
    )
