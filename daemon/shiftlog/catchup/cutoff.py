"""The cutoff: the time of the newest real entry. When unsure, the earlier time."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from shiftlog import clock
from shiftlog.notes import file, reader
from shiftlog.notes.reader import Entry, Notes

CLOCK_SLACK = 120.0  # a stamp this far ahead is rounding, not invention


@dataclass(frozen=True)
class Placed:
    notes: Notes
    written_by: float  # every entry had been written by this time
    newest: Entry | None
    cutoff: float | None


def place(path: Path, tz: tzinfo, sightings: Mapping[str, float], now: float) -> Placed:
    """Models invent times, so a stamp counts as no later than the moment it was seen written."""
    content = file.read(path)
    notes = reader.parse(content.text, tz)
    # The kernel stamps files from a coarse clock, which runs a few milliseconds behind.
    written_by = min(now, (content.modified_at or now) + 0.02)
    newest, cutoff = None, None
    for entry in notes.entries:
        seen_at = sightings.get(entry.key, written_by)
        if entry.at > seen_at + CLOCK_SLACK:
            notes.warnings.append(
                f"Line {entry.line} is stamped {clock.stamp(entry.at, tz)}, but was written by "
                f"{clock.stamp(seen_at, tz)}. The earlier time counts."
            )
        at = min(entry.at, float(int(seen_at)))
        if cutoff is None or at >= cutoff:
            newest, cutoff = entry, at
    return Placed(notes, written_by, newest, cutoff)
