"""`notes`: how a notes file is read."""

from collections.abc import Collection
from datetime import tzinfo
from typing import Any

from shiftlog import clock
from shiftlog.catchup.cutoff import DatedNotes
from shiftlog.report import layout
from shiftlog.text import count, one_line

# How much of "2026-10-05 15:40:12" to show for each precision.
_STAMP_LENGTH = {"second": 19, "minute": 16, "day": 10}
_TEXT_WIDTH = layout.WIDTH - 29  # what the LINE and TIME columns leave
_TEXT_SAMPLE = 300  # characters; enough to fill that column, and a long entry is slow to clean


def as_json(dated: DatedNotes, tz: tzinfo) -> dict[str, Any]:
    return {
        "last_at": clock.iso(dated.cutoff, tz),
        "entries": [
            {
                "at": clock.iso(entry.at, tz),
                "precision": entry.precision,
                "line": entry.line,
                "text": entry.text,
                "file": str(page.path),
            }
            for page in dated.pages
            for entry in page.notes.entries
        ],
        "warnings": dated.notes.warnings,
    }


def as_text(dated: DatedNotes, tz: tzinfo, marked: Collection[str] = ()) -> list[str]:
    """A table of the entries, then the warnings and the cutoff. Those with a key in `marked` get a *."""
    notes = dated.notes
    lines = [f"{'LINE':>6}  {'TIME':<19}  ENTRY"] if notes.entries else []
    first_of_a_day = {id(page.notes.entries[0]): page.path for page in dated.pages if page.notes.entries}
    for entry in notes.entries:
        if not notes.rows and id(entry) in first_of_a_day:
            lines.append(first_of_a_day[id(entry)].name)
        when = clock.stamp(entry.at, tz)[: _STAMP_LENGTH[entry.precision]]
        mark = "*" if entry.key in marked else " "
        start = one_line(entry.text[:_TEXT_SAMPLE], _TEXT_WIDTH)
        lines.append(f"{entry.line:>6}{mark} {when:<19}  {start}".rstrip())
    if lines:
        lines.append("")
    lines += [line for warning in notes.warnings for line in layout.paragraph(warning, "! ")]
    if dated.cutoff is None:
        return [
            *lines,
            "No entries. A catch-up would go back 7 days, or to the previous seed if that is earlier.",
        ]
    entries = count(len(notes.entries), "entry", "entries")
    return [*lines, f"{entries}. A catch-up would start from {clock.stamp(dated.cutoff, tz)}."]
