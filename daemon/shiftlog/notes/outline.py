"""One pass over a notes file: which lines begin entries, and where each entry ends."""

import re
from dataclasses import dataclass, field

from shiftlog.notes import lines, marks
from shiftlog.notes.lines import Line
from shiftlog.notes.stamps import Stamp

# Most lines can be passed over by their first word: it is no number, [author], day, month or label.
_WORTH_A_LOOK = re.compile(
    r"[\W_]{0,40}+(?:\d|[\w./-]{1,40}+\]|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct"
    r"|nov|dec|date|time|when|logged|session|entry|update|shift|last|modified|edited)\D{0,30}\d|the \d)",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s|\s*\|")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_TABLE_RULE = re.compile(r"\s*\|?[\s:|-]*-[\s:|-]*$")
_LEAD_IN_LIMIT = 60
_NO_LEVEL = 7


@dataclass(slots=True)
class Item:
    """A stamped line and the lines under it. Line numbers count from 0, and `end` is one past the last."""

    start: int
    kind: str  # one of Line's kinds, or "ours" for a heading that shiftlog wrote
    stamp: Stamp | None  # None for ours
    rest: str
    level: int = _NO_LEVEL
    indent: int = 0
    leads: bool = True
    end: int = 0
    day: "Item | None" = None  # what a bare time takes its date from
    parent: "Item | None" = None  # the day heading above it
    is_day: bool = False  # a day heading with entries under it, so no entry itself
    header: int | None = None  # the first line of a row's table


@dataclass
class Outline:
    items: list[Item] = field(default_factory=list)
    receipts: list[int] = field(default_factory=list)
    handovers: list[int] = field(default_factory=list)
    updated: Item | None = None


def scan(rows: list[str], first: int) -> Outline:
    """`first` is the line after the front matter."""
    scanner = _Scanner(rows)
    hidden = quoted(rows, first)
    number = first
    while number < len(rows):
        if number in hidden:
            number = hidden[number]
        else:
            scanner.take(number)
        number += 1
    scanner.close(len(rows))
    return scanner.outline


def quoted(rows: list[str], first: int = 0) -> dict[int, int]:
    """The first and last line of each code fence and comment. One that is never closed hides nothing."""
    marked = [n for n in range(first, len(rows)) if "```" in rows[n] or "~~~" in rows[n] or "--" in rows[n]]
    spans, unclosed = _pair(rows, marked)
    if unclosed:  # then a later entry's opening fence may have been taken for its end
        ours = [n for n in range(first, len(rows)) if marks.HEADING.match(rows[n])]
        spans, _ = _pair(rows, sorted({*marked, *ours}), set(ours))
    return spans


def _pair(rows: list[str], marked: list[int], resets: set[int] | None = None) -> tuple[dict[int, int], bool]:
    spans, opened, closer = {}, None, ""
    for number in marked:
        row = rows[number].strip()
        if resets and number in resets:
            opened = None
        elif opened is None:
            if fence := marks.FENCE.match(rows[number]):
                opened, closer = number, fence[1]
            elif row.startswith("<!--") and "-->" not in row:
                opened, closer = number, "-->"
        elif "-->" in row if closer == "-->" else row.startswith(closer) and not row.strip(closer[0]):
            spans[opened], opened = number, None
    return spans, opened is not None


class _Scanner:
    def __init__(self, rows: list[str]) -> None:
        self.rows = rows
        self.outline = Outline()
        self.open: Item | None = None
        self.section: Item | None = None  # the stamped heading that we are under
        self.title: Item | None = None  # a top heading with a date
        self.day: Item | None = None
        self.plan_level = 0  # of the heading over a plan; _NO_LEVEL for a line such as "Next:"
        self.table: int | None = None

    def close(self, number: int) -> None:
        if self.open:
            self.open.end, self.open = number, None

    def take(self, number: int) -> None:
        row = self.rows[number]
        if not row or row.isspace():
            return
        if "#" in row[:4]:
            if ours := marks.HEADING.match(row):
                self._ours(number, ours)
                return
            if found := lines.HEADING.match(row):
                self._heading(number, len(found[1]), row[found.end() :])
                return
        after_blank = number == 0 or not self.rows[number - 1].strip()
        under = self.rows[number + 1] if number + 1 < len(self.rows) else ""
        if after_blank and under[:3] in ("===", "---") and _is_underlined(row, under):
            self._heading(number, 1 if under[0] == "=" else 2, row)
            return
        if after_blank and self.plan_level == _NO_LEVEL and not _LIST_ITEM.match(row):
            self.plan_level = 0
        self._body(number, row, after_blank, under)

    def _body(self, number: int, row: str, after_blank: bool, under: str) -> None:
        if self.open and self.open.kind in ("bullet", "row"):
            outdented = after_blank and not row[0].isspace() and not _LIST_ITEM.match(row)
            if outdented or self.open.kind == "row":
                self.close(number)
        is_row = row.lstrip().startswith("|")
        self.table = (
            None if not is_row else number if "-" in under and _TABLE_RULE.match(under) else self.table
        )
        line = None
        if is_row and not self.plan_level:
            line = lines.row(row, "" if self.table is None else self.rows[self.table])
        elif _WORTH_A_LOOK.match(row):
            line = lines.other(row, "" if after_blank else self.rows[number - 1])
        if line and self._counts(line, row, after_blank):
            self._begin(number, line, _NO_LEVEL, len(row.expandtabs(4)) - len(row.expandtabs(4).lstrip()))
        elif not self.open and marks.RECEIPT.match(row):
            self.outline.receipts.append(number)
        elif len(row) < _LEAD_IN_LIMIT and not self.plan_level and _leads_into_plan(row):
            self.plan_level = _NO_LEVEL

    def _counts(self, line: Line, row: str, after_blank: bool) -> bool:
        stamp, section, current = line.stamp, self.section, self.open
        indent = len(row.expandtabs(4)) - len(row.expandtabs(4).lstrip())
        whole = bool(stamp.month) and stamp.seconds is not None
        if line.kind == "updated":
            return True
        if self.plan_level:
            # "Next: ..." may be the last line of an entry, and then the entry's like ends the plan.
            sibling = current and current.kind == line.kind == "bare" and whole and not indent
            if not (sibling and self.plan_level == _NO_LEVEL):
                return False
            self.plan_level = 0
        if current and current.kind == "bullet" and indent > current.indent:
            return not stamp.month and current.stamp is not None and current.stamp.seconds is None
        if indent >= 4 and not (current and current.kind == line.kind and current.indent == indent):
            return False
        if (
            whole
            or section is None
            or (current and current is not section and current.kind == line.kind and not stamp.month)
        ):
            return True
        # Inside an entry, a date or a time alone is more likely something that it mentions.
        stands_alone = line.kind == "bare" and after_blank
        if stamp.month:
            return stands_alone or (section is self.title and not section.leads)
        return section.stamp is not None and (section.stamp.seconds is None or section is self.title)

    def _ours(self, number: int, found: re.Match[str]) -> None:
        self.close(number)
        self.plan_level, self.section = 0, None
        if found[2] == "shiftlog":
            self.outline.handovers.append(number)
        else:
            self.open = self.section = self.day = Item(
                number, "ours", None, self.rows[number][found.end() :], 2
            )
            self.outline.items.append(self.open)

    def _heading(self, number: int, level: int, title: str) -> None:
        if level <= self.plan_level:
            self.plan_level = 0
        line = None if self.plan_level else lines.heading(title)
        if self.section and level <= self.section.level:
            self.section = None
        if level == 1:
            self.title = None
        if line:
            self._begin(number, line, level, 0)
            return
        if not self.section or (self.open and self.open is not self.section):
            self.close(number)
        if not self.section or self.section is self.title:
            self.day, self.section = self.title, self.title
        if not self.open and marks.RECEIPT.match(title):
            self.outline.receipts.append(number)
        if not self.plan_level and level > 1 and lines.PLAN.search(title[: lines.REACH]):
            self.plan_level = level

    def _begin(self, number: int, line: Line, level: int, indent: int) -> None:
        item = Item(number, line.kind, line.stamp, line.rest, level, indent, line.leads, header=self.table)
        if line.kind == "updated":
            item.end = number + 1
            self.outline.updated = self.outline.updated or (item if line.stamp.month else None)
            return
        above = self.day
        if above and above.stamp and above.stamp.seconds is None:  # a day heading, if this is under it
            is_under = above.level < level if above.kind == "heading" else not line.stamp.month
            if is_under or (not line.stamp.month and above.level == level):
                above.is_day, item.parent = True, above
        if not line.stamp.month:
            item.day = above
        elif not (item.parent and above and above.stamp and above.stamp.day == line.stamp.day):
            self.day = item
        self.close(number)
        self.open = item
        self.outline.items.append(item)
        if line.kind == "heading":
            self.section = item
            self.title = item if level == 1 and line.stamp.month else self.title


def _is_underlined(row: str, under: str) -> bool:
    """Dashes under a line are as often a rule, so they must be about as long as it is."""
    fits = under[0] == "=" or abs(len(under.rstrip()) - len(row.rstrip())) < 4
    return fits and bool(_UNDERLINE.match(under)) and not _LIST_ITEM.match(row)


def _leads_into_plan(row: str) -> bool:
    """A line of its own, such as "Next steps:" or a bold "Plan"."""
    return (
        row.rstrip().endswith((":", "**", ":*", "__", ":_"))
        and lines.PLAN.search(lines.plain(row)) is not None
    )
