"""Which lines of a notes file begin entries, and where each entry ends.

`scan` walks the file once, passing over what fences.py finds. It asks lines.py whether a line, taken
alone, looks like the start of an entry. It then decides by what surrounds the line: a stamp does not count
in a plan or in indented code, nor where the entry above only mentions it. The result is a list of items
whose stamps are still as written. placing.py turns those into moments.

The lines that weak_stamps.py must judge are only collected. If it takes any, the file is walked again.
"""

import re
from datetime import date

from shiftlog.notes import fences, marks
from shiftlog.notes.reading import json_lines, layout, lines, org, plans, weak_stamps
from shiftlog.notes.reading.items import NO_LEVEL, Dialect, Item, Outline
from shiftlog.notes.reading.lines import StampedLine
from shiftlog.notes.stamps import languages

_HAS_YEAR = re.compile(r"(?:19|20)\d\d|\d[./]\d\d?[./]\d\d")


def scan(rows: list[str], first: int, dialect: Dialect, latest: date) -> Outline:
    """The outline of a file's lines, from line `first` on. That is the line after the front matter.

    `latest` is the last date on which the file can have been written.
    """
    quoted_spans = fences.quoted(rows, first) | (org.blocks(rows) if dialect.is_org else {})
    scanner = _walk(_Scanner(rows, dialect, {}), first, quoted_spans)
    weak: dict[int, StampedLine] = {}
    doubted_label = None
    if labelled := scanner.needed_labels():
        label, is_doubted = weak_stamps.choose_label(labelled, latest)
        # "Last updated" says more than an unknown label does, unless there are times that need a date.
        if label and (weak_stamps.is_log_label(label) or scanner.has_times or not scanner.outline.updated):
            weak = labelled[label]
            doubted_label = max(weak) if is_doubted else None
            scanner = _walk(_Scanner(rows, dialect, weak), first, quoted_spans)
    if dotted := weak_stamps.dotted_times(rows, list(scanner.dotted.values())):
        scanner = _walk(_Scanner(rows, dialect, weak | dotted), first, quoted_spans)
    scanner.outline.doubted_label = doubted_label
    return scanner.outline


def _walk(scanner: "_Scanner", first: int, quoted_spans: dict[int, int]) -> "_Scanner":
    """Give the scanner each line that is not quoted, and return it."""
    rows, last_quoted = scanner.rows, -1
    for number, row in enumerate(rows[first:], first):
        if number <= last_quoted or not row:
            continue
        if number in quoted_spans:
            last_quoted = quoted_spans[number]
        elif not (scanner.skips_prose and layout.is_prose(row, rows[number - 1])):
            scanner.read_line(number)
    scanner.end_item(len(rows))
    return scanner


class _Scanner:
    """Builds an outline from one line after another, and remembers what each line stands under."""

    def __init__(self, rows: list[str], dialect: Dialect, weak: dict[int, StampedLine]) -> None:
        """Start a scan. `weak` holds the lines that weak_stamps.py has taken for stamps."""
        self.rows = rows
        self.dialect = dialect
        self.weak = weak
        self.outline = Outline()
        self.current: Item | None = None  # the item whose end has not come yet
        self.section: Item | None = None  # the stamped heading that we are under
        self.title: Item | None = None  # the top heading that we are under, if it has a date
        self.date_source: Item | None = None  # what the next bare time will take its date from
        # The level of the heading over a plan; NO_LEVEL under a label such as "Next:"; 0 outside plans.
        self.plan_level = 0
        self.table_header: int | None = None  # the first line of the table that we are in
        self.skips_prose = False  # whether a line of prose can change nothing here
        self.headline = ""  # the text of the last org headline
        self.foreign_headings: dict[int, str] = {}  # the undated ones that we are under, by level
        self.foreign_shapes: set[tuple[str, int]] = set()  # the kinds and levels of foreign stamps so far
        self.has_dates = self.has_times = False  # whether any hand-written item has a date, or a time alone
        # Lines with an unknown label: each with that label, and the day heading whose time it may tell.
        self.labelled: dict[int, tuple[str, StampedLine, Item | None]] = {}
        self.dotted: dict[int, list[int]] = {}  # lines that start like 16.20, by the line of their day

    @property
    def in_own_entry(self) -> bool:
        return self.current is not None and self.current.kind == "own"

    def needed_labels(self) -> dict[str, dict[int, StampedLine]]:
        """By label, the lines that tell what no other does: any date at all, or a time for their day."""
        needed: dict[str, dict[int, StampedLine]] = {}
        for number, (label, line, day) in self.labelled.items():
            if not self.has_dates or (day and not day.is_day_heading):
                needed.setdefault(label, {})[number] = line
        return needed

    def end_item(self, number: int) -> None:
        """End the current item, if there is one, just above line `number`."""
        self.skips_prose = False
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
            if self.dialect.is_org and row.startswith("# "):  # a comment
                return
            if match := lines.HEADING_PREFIX.match(row):
                self._read_heading(number, len(match[1]), row[match.end() :])
                return
        if self.dialect.is_org and self._read_org_line(number, row):
            return
        if self.dialect.is_json_lines and row[0] == "{":
            self.end_item(number)
            if record := json_lines.read_record(row):
                self._begin_item(number, record, NO_LEVEL, 0)
                self.end_item(number + 1)
            return
        after_blank = number == 0 or not self.rows[number - 1].strip()
        next_row = self.rows[number + 1] if number + 1 < len(self.rows) else ""
        if after_blank and next_row[:3] in ("===", "---") and layout.is_underlined(row, next_row):
            self._read_heading(number, 1 if next_row[0] == "=" else 2, row)
            return
        if after_blank and self.plan_level == NO_LEVEL and not layout.LIST_ITEM.match(row):
            self.plan_level = 0  # a plan under a label ends at the next paragraph
        self._read_body_line(number, row, after_blank, next_row)

    def _read_org_line(self, number: int, row: str) -> bool:
        """Read a headline or a record of work, and say whether it was one. Work counts even under a TODO."""
        if match := org.HEADLINE.match(row):
            if self.in_own_entry:
                if not org.is_surely_headline(row, "".join(self.rows[number + 1 : number + 2])):
                    return False
                self.end_item(number)
                self.section = None
            self.headline = row[match.end() :].strip()
            self._read_heading(number, min(len(match[1]), NO_LEVEL - 1), self.headline)
            return True
        if self.in_own_entry or not (stamp := org.read_clock(row)):
            return False
        self.end_item(number)
        self.current, self.has_dates = Item(number, "clock", stamp, self.headline), True
        self.outline.items.append(self.current)
        return True

    def _read_body_line(self, number: int, row: str, after_blank: bool, next_row: str) -> None:
        """Read a line that is no heading. It may begin an item or a plan, or be a receipt."""
        if self.current and self.current.kind in ("bullet", "table row"):
            leaves_list = after_blank and not row[0].isspace() and not layout.LIST_ITEM.match(row)
            if leaves_list or self.current.kind == "table row":
                self.end_item(number)

        in_table = row.lstrip().startswith("|")
        if not in_table:
            self.table_header = None
        elif "-" in next_row and layout.TABLE_RULE.match(next_row):
            self.table_header, self.skips_prose = number, False

        line, in_own_entry = None, self.in_own_entry
        foreign = self.dialect.may_be_foreign and not in_own_entry
        if in_table and not self.plan_level:
            header = "" if self.table_header is None else self.rows[self.table_header]
            line = lines.read_table_row(row, header, foreign=foreign)
        elif layout.MAY_BE_STAMPED.match(row) or (
            self.dialect.may_be_foreign and layout.MAY_BE_FOREIGN_STAMPED.match(row)
        ):
            line = lines.read_text_line(row, "" if after_blank else self.rows[number - 1], foreign=foreign)
        if not line and not in_own_entry and not self.plan_level:
            line = self.weak.get(number)
            if line and line.label:
                self._begin_item(number, line, NO_LEVEL, layout.indent(row))
                if self.current and not self.current.day_heading:
                    self.title = self.current  # it dates the times below, as a title would
                return
            self._collect_labelled(number, row)
            if "." in row[:12]:
                self._collect_dotted(number, row)

        if (
            line
            and not self._is_body_text(line, NO_LEVEL)
            and self._accept(line, indent := layout.indent(row), after_blank)
        ):
            self._begin_item(number, line, NO_LEVEL, indent)
        elif not self.current and marks.RECEIPT.match(row):
            self.outline.receipts.append(number)
        elif len(row) < layout.PLAN_LABEL_LIMIT and not self.plan_level and layout.is_plan_label(row):
            self.plan_level = NO_LEVEL

    def _collect_labelled(self, number: int, row: str) -> None:
        above = self.date_source
        day = above.stamp if above and above.kind == "heading" else None
        if self.has_dates and not (day and day.seconds is None and (":" in row or "：" in row)):
            return
        if not _HAS_YEAR.search(row, 0, lines.STAMP_REACH) or marks.RECEIPT.match(row):
            return
        is_code = (
            layout.indent(row) >= layout.CODE_INDENT and "::" not in row
        )  # Logseq indents its properties
        if not is_code and (labelled := weak_stamps.read_labelled(row, foreign=self.dialect.may_be_foreign)):
            label, line = labelled
            self.labelled[number] = label, line, above if day and line.stamp.is_time_on(day) else None

    def _collect_dotted(self, number: int, row: str) -> None:
        """Keep a line that starts like 16.20, unless it is in an entry that has a time of its own."""
        stamp = self.current.stamp if self.current else None
        is_in_timed_entry = stamp and stamp.seconds is not None and self.current is not self.title
        if not is_in_timed_entry and weak_stamps.starts_with_dotted_number(row):
            self.dotted.setdefault(self.date_source.start if self.date_source else -1, []).append(number)

    def _is_body_text(self, line: StampedLine, level: int) -> bool:
        """Whether a foreign stamp is only text in an entry that shiftlog wrote.

        Entries may be on file in which such lines have no backslash. So there it counts only if the
        file's hand-written entries already have that shape.
        """
        is_new_shape = line.stamp.is_foreign and (line.kind, level) not in self.foreign_shapes
        return is_new_shape and level > 2 and self.in_own_entry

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
            if not (is_next_entry and self.plan_level == NO_LEVEL):
                return False
            self.plan_level = 0
        if current and current.kind == "bullet" and indent > current.indent:
            # A nested line counts only as a bare time under a bare date.
            return not has_date and current.stamp is not None and current.stamp.seconds is None
        if indent >= layout.CODE_INDENT and not (current and same_kind and current.indent == indent):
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
        self.plan_level, self.section, self.foreign_headings = 0, None, {}
        if match["author"] == "shiftlog":
            self.outline.handovers.append(number)
        else:
            item = Item(number, "own", None, self.rows[number][match.end() :], level=2)
            self.current = self.section = self.date_source = item
            self.outline.items.append(item)
            self.skips_prose = self.dialect.is_english_text and self.table_header is None

    def _read_heading(self, number: int, level: int, text: str) -> None:
        """Read any other heading. It ends the plan or section of a heading at its level or deeper."""
        if level <= self.plan_level:
            self.plan_level = 0
        line = None if self.plan_level else self._stamp_of_heading(number, level, text)
        if self.section and level <= self.section.level:
            self.section = None
        if level == 1:
            self.title = None
        self.foreign_headings = {over: name for over, name in self.foreign_headings.items() if over < level}
        if line:
            if line.stamp.month:
                self.foreign_headings = {}
            self._begin_item(number, line, level, 0)
            return
        # With no stamp, it is part of the stamped heading above it, but ends any other kind of item.
        if not self.section or self.current is not self.section:
            self.end_item(number)
        if not self.section or self.section is self.title:
            self.date_source = self.section = self.title
        if not self.current and marks.RECEIPT.match(text):
            self.outline.receipts.append(number)
        text = text[: lines.STAMP_REACH]
        is_title = level == 1 and not self.dialect.is_org
        if not self.plan_level and not is_title and plans.is_named_in(text):
            self.plan_level = level
        is_foreign = self.dialect.is_foreign or languages.has_foreign_letters(text)
        if is_foreign and not is_title:
            self.foreign_headings[level] = text

    def _stamp_of_heading(self, number: int, level: int, text: str) -> StampedLine | None:
        in_own_entry = self.in_own_entry and level > 2  # the writer escapes every higher heading
        line = lines.read_heading(text, foreign=self.dialect.may_be_foreign and not in_own_entry)
        if line:
            is_plan = line.label and plans.is_named_in(line.label)
            return None if is_plan or self._is_body_text(line, level) else line
        if in_own_entry:
            return None
        if self.section is None or self.section.level < level:
            self._collect_dotted(number, self.rows[number])
        return self.weak[number]._replace(kind="heading") if number in self.weak else None

    def _begin_item(self, number: int, line: StampedLine, level: int, indent: int) -> None:
        """Make an item of a stamped line, and link it to its day heading and the source of its date."""
        item = Item(number, line.kind, line.stamp, line.rest, level, indent, not line.label)
        item.table_header = self.table_header
        has_date = bool(line.stamp.month)
        if line.kind == "updated":
            item.end = number + 1
            if has_date and not self.outline.updated:
                self.outline.updated = item
            return

        if line.stamp.is_foreign:
            self.foreign_shapes.add((line.kind, level))
        if has_date:
            self.has_dates = True
        else:
            self.has_times, item.foreign_heading = True, next(reversed(self.foreign_headings.values()), "")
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
            self.skips_prose = has_date and self.dialect.is_english_text and self.table_header is None
            if level == 1 and has_date:
                self.title = item


def _is_under(day: Item, level: int, has_date: bool) -> bool:
    """Whether a stamped line at `level` belongs under `day`, an item that has a date and no time."""
    if day.kind != "heading":
        return not has_date
    return level > day.level or (level == day.level and not has_date)
