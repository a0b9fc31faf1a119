"""`notes`: how a notes file is read."""

from collections.abc import Collection
from datetime import tzinfo
from typing import Any

from shiftlog import clock
from shiftlog.catchup.cutoff import DatedNotes
from shiftlog.report import layout
from shiftlog.text import count, one_line

_SHOWN = {"second": 19, "minute": 16, "day": 10}


def as_json(dated: DatedNotes, tz: tzinfo) -> dict[str, Any]:
    return {
        "last_at": clock.iso(dated.cutoff, tz),
        "entries": [
            {
                "at": clock.iso(entry.at, tz),
                "precision": entry.precision,
                "line": entry.line,
                "text": entry.text,
            }
            for entry in dated.notes.entries
        ],
        "warnings": dated.notes.warnings,
    }


def as_text(dated: DatedNotes, tz: tzinfo, marked: Collection[str] = ()) -> list[str]:
    notes = dated.notes
    lines = [f"{'LINE':>6}  {'TIME':<19}  ENTRY"] if notes.entries else []
    for entry in notes.entries:
        when = clock.stamp(entry.at, tz)[: _SHOWN[entry.precision]]
        mark, start = "*" if entry.key in marked else " ", one_line(entry.text[:300], layout.WIDTH - 29)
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
