"""What outline.py finds in a notes file, and what it is told of the file beforehand."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from shiftlog.notes.reading import lines
from shiftlog.notes.stamps.stamps import Stamp

NO_LEVEL = 7  # the level of a line that is no heading: below Markdown's six, so any heading outranks it


@dataclass(slots=True)
class Item:
    """A stamped line and the lines under it. Line numbers count from 0, and `end` is one past the last."""

    start: int
    kind: lines.Kind | Literal["own"]  # "own" is a heading that shiftlog wrote
    stamp: Stamp | None  # None for shiftlog's own headings, whose fixed form is quicker to read directly
    rest: str  # the text of the first line, after the stamp
    level: int = NO_LEVEL
    indent: int = 0
    stamp_first: bool = True
    end: int = 0
    date_source: "Item | None" = None  # what a bare time takes its date from
    day_heading: "Item | None" = None  # the day heading that this is under
    is_day_heading: bool = False  # it has a date alone and entries under it, so it is no entry itself
    table_header: int | None = None  # the first line of a table row's table
    foreign_heading: str = ""  # for a bare time, the undated heading above it if that is not English


@dataclass(frozen=True)
class Dialect:
    """What is known of a file as a whole before its lines are read."""

    is_org: bool
    is_json_lines: bool
    may_be_foreign: bool
    is_foreign: bool

    @cached_property
    def is_english_text(self) -> bool:
        return not (self.is_org or self.is_json_lines or self.may_be_foreign)


@dataclass
class Outline:
    """The parts of a notes file, in the file's order. Receipts and handover lines are line numbers."""

    items: list[Item] = field(default_factory=list)
    receipts: list[int] = field(default_factory=list)
    handovers: list[int] = field(default_factory=list)
    updated: Item | None = None  # the first "Last updated: ..." line that has a date
    doubted_label: int | None = None  # a line whose label was chosen over one with a later date
