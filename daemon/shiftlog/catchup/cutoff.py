"""The cutoff: the time of the newest real entry. When unsure, the earlier time."""

from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from shiftlog import clock
from shiftlog.notes import file, reader
from shiftlog.notes.reader import Entry, Notes

CLOCK_SLACK = 120.0  # a stamp this far ahead is rounding, not invention
_WARNED_OF = 5


@dataclass(frozen=True)
class DatedNotes:
    raw: bytes
    notes: Notes
    written_by: float  # every entry had been written by this time
    unseen: dict[str, float]  # entries with no sighting yet, and when each had been written by
    newest: Entry | None
    cutoff: float | None


def place(path: Path, tz: tzinfo, sightings: Mapping[str, float], now: float) -> DatedNotes:
    """Models invent times, so a stamp counts as no later than the moment it was seen written."""
    content = file.read(path)
    # The kernel stamps files from a coarse clock, which runs a few milliseconds behind.
    written_by = min(now, (content.modified_at or now) + 0.02)
    notes = reader.parse(content.text, tz, written_by, path.name)
    in_order = not notes.entries or notes.entries[0].at <= notes.entries[-1].at
    lines = [mark.line for mark in notes.handovers]
    newest, cutoff, unseen, invented = None, None, {}, []
    for entry in notes.entries:
        seen_at = sightings.get(entry.key)
        if seen_at is None:
            seen_at = written_by
            # Our own lines have moved the file's time on, but say when what is above them was there.
            below = notes.handovers[bisect(lines, entry.line) :][:1] if lines else []
            if below and below[0].at and (entry.at > written_by or (in_order and not sightings)):
                seen_at = min(seen_at, below[0].at)
            unseen[entry.key] = seen_at
        if entry.at > seen_at + CLOCK_SLACK:
            invented.append((entry, seen_at))
        at = min(entry.at, seen_at // 1)
        if cutoff is None or at >= cutoff:
            newest, cutoff = entry, at
    notes.warnings += [
        doubt(entry, seen_at, tz) + " The earlier time counts." for entry, seen_at in invented[-_WARNED_OF:]
    ]
    return DatedNotes(content.raw, notes, written_by, unseen, newest, cutoff)


def doubt(entry: Entry, seen_at: float, tz: tzinfo) -> str:
    stamped, seen = clock.stamp(entry.at, tz), clock.stamp(seen_at, tz)
    return f"Line {entry.line} is stamped {stamped}, but was written by {seen}."
