"""`notes`: how a notes file is read."""

from collections.abc import Collection, Sequence
from datetime import tzinfo
from typing import Any

from shiftlog.masking.masker import mask
from shiftlog.notes.reading.cutoff import DatedNotes, Page
from shiftlog.notes.reading.reader import Entry
from shiftlog.report import layout
from shiftlog.text.formatting import count, one_line
from shiftlog.times import local_time

# How much of "2026-10-05 15:40:12" to show for each precision.
_STAMP_LENGTH = {"second": 19, "minute": 16, "day": 10}
_TEXT_WIDTH = layout.FULL_WIDTH - 29  # what the LINE and TIME columns leave
_TEXT_SAMPLE = 300  # characters; enough to fill that column, and a long entry is slow to clean


Shown = Sequence[tuple[Page, Entry]]


def every_entry(dated: DatedNotes) -> Shown:
    return [(page, entry) for page in dated.pages for entry in page.notes.entries]


def as_json(dated: DatedNotes, shown: Shown, tz: tzinfo) -> dict[str, Any]:
    return {
        "last_at": local_time.iso(dated.cutoff, tz),
        "entries": [
            {
                "at": local_time.iso(entry.at, tz),
                "precision": entry.precision,
                "line": entry.line,
                "text": entry.text,
                "file": str(page.path),
            }
            for page, entry in shown
        ],
        "warnings": dated.notes.warnings,
    }


def as_text(
    dated: DatedNotes, shown: Shown, tz: tzinfo, *, in_full: bool = False, marked: Collection[str] = ()
) -> list[str]:
    """The entries, then the warnings and the cutoff. Those with a key in `marked` get a *."""
    lines = [f"{'LINE':>6}  {'TIME':<19}  ENTRY"] if shown and not in_full else []
    named = dated.pages[0] if dated.notes.rows and shown and shown[0][0] is dated.pages[0] else None
    for page, entry in shown:
        if page is not named:
            lines.append((named := page).path.name)
        when = local_time.stamp(entry.at, tz)[: _STAMP_LENGTH[entry.precision]]
        if in_full:
            lines += [when, *layout.block(entry.text, "  "), ""]
        else:
            mark, start = (
                "*" if entry.key in marked else " ",
                one_line(mask(entry.text[:_TEXT_SAMPLE]), _TEXT_WIDTH),
            )
            lines.append(f"{entry.line:>6}{mark} {when:<19}  {start}".rstrip())
    if lines and not in_full:
        lines.append("")
    lines += [line for warning in dated.notes.warnings for line in layout.paragraph(warning, "! ")]
    summary = "No entries. A catch-up would go back 7 days, or to the previous seed if that is earlier."
    if dated.cutoff is not None:
        listed = count(len(shown), "entry", "entries")
        summary = f"{listed}. A catch-up would start from {local_time.stamp(dated.cutoff, tz)}."
    return [*lines, *layout.paragraph(summary)]
