"""The lines that are special in an org-mode file: headlines, clock lines, drawers and blocks."""

import re

from shiftlog.notes import marks
from shiftlog.notes.stamps import stamps
from shiftlog.notes.stamps.stamps import Stamp

HEADLINE = re.compile(r"(\*+)[ \t]+")
_CLOCK = re.compile(r'\s*(?:CLOCK:|CLOSED:|- State "\w+" .{0,30}?|- Note taken on) *(?:\[[^\]]*\]--)?\[')
_BLOCK_EDGE = re.compile(r"\s*#\+(begin|end)_(\w+)", re.IGNORECASE)


def is_format_of(name: str, front_matter: str) -> bool:
    """Whether a file is org, by its name or by the drawer or keywords at its top."""
    return name.lower().endswith((".org", ".org_archive")) or front_matter.lstrip().startswith(("#", ":"))


def read_clock(row: str) -> Stamp | None:
    """The stamp of a line with which org records work. A clock that has stopped counts as its end."""
    match = _CLOCK.match(row)
    stamp = stamps.read(row, match.end()) if match else None
    return stamp if stamp and stamp.year else None


def is_surely_headline(row: str, next_row: str) -> bool:
    """Whether a line that starts with stars cannot be a Markdown bullet in an entry that shiftlog wrote."""
    return bool(marks.ORG_ONLY.match(row) or (marks.ORG_ONLY.match(next_row) and next_row[0] != "*"))


def blocks(rows: list[str]) -> dict[int, int]:
    """The first and last line of each block of code or quotation. None runs past a line of shiftlog's."""
    spans, opened_at, kind = {}, None, ""
    for number, row in enumerate(rows):
        if marks.OWN_HEADING.match(row):
            opened_at = None
        elif edge := _BLOCK_EDGE.match(row):
            if opened_at is None and edge[1].lower() == "begin":
                opened_at, kind = number, edge[2].lower()
            elif opened_at is not None and (edge[1].lower(), edge[2].lower()) == ("end", kind):
                spans[opened_at], opened_at = number, None
    return spans
