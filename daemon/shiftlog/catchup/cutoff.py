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
_WARNING_LIMIT = 5  # of the invented stamps, only the last few get a warning
_FILE_CLOCK_LAG = 0.02  # the kernel stamps files from a coarse clock, which runs a few milliseconds behind


@dataclass(frozen=True)
class DatedNotes:
    """A notes file as it was read, with its newest entry and the cutoff that this gives."""

    raw: bytes
    notes: Notes
    written_by: float  # every entry had been written by this time
    unseen: dict[str, float]  # entries with no sighting yet, and when each had been written by
    newest: Entry | None
    cutoff: float | None


def place(path: Path, tz: tzinfo, sightings: Mapping[str, float], now: float) -> DatedNotes:
    """Read the notes and find their cutoff. `sightings` says when each entry was first seen, by its key.

    Models invent times, so a stamp counts as no later than the moment it was seen written.
    """
    content = file.read(path)
    written_by = min(now, (content.modified_at or now) + _FILE_CLOCK_LAG)
    notes = reader.parse(content.text, tz, written_by, path.name)
    oldest_first = not notes.entries or notes.entries[0].at <= notes.entries[-1].at
    handover_lines = [mark.line for mark in notes.handovers]
    newest, cutoff, unseen, invented = None, None, {}, []
    for entry in notes.entries:
        if entry.is_recovered:  # it is second-hand, so what happened before it must still be told
            continue
        seen_at = sightings.get(entry.key)
        if seen_at is None:
            seen_at = written_by
            # A handover line has moved the file's time on, but says when what is above it was there.
            index = bisect(handover_lines, entry.line)
            handover_at = notes.handovers[index].at if index < len(handover_lines) else None
            if handover_at and (entry.at > written_by or (oldest_first and not sightings)):
                seen_at = min(seen_at, handover_at)
            unseen[entry.key] = seen_at
        if entry.at > seen_at + CLOCK_SLACK:
            invented.append((entry, seen_at))
        at = min(entry.at, seen_at // 1)  # in whole seconds, as stamps and commits are
        if cutoff is None or at >= cutoff:
            newest, cutoff = entry, at
    notes.warnings += [
        doubt(entry, seen_at, tz) + " The earlier time counts."
        for entry, seen_at in invented[-_WARNING_LIMIT:]
    ]
    return DatedNotes(content.raw, notes, written_by, unseen, newest, cutoff)


def doubt(entry: Entry, seen_at: float, tz: tzinfo) -> str:
    """The warning for an entry that is stamped later than it was seen."""
    stamped, seen = clock.stamp(entry.at, tz), clock.stamp(seen_at, tz)
    return f"Line {entry.line} is stamped {stamped}, but was written by {seen}."
