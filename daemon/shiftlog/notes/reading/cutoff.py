"""The cutoff: the time of the newest real entry. When unsure, the earlier time."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.notes import days, file
from shiftlog.notes.reading import reader
from shiftlog.notes.reading.reader import Entry, Notes
from shiftlog.times import local_time

CLOCK_SLACK = 120.0  # a stamp this far ahead is rounding, not invention
_WARNING_LIMIT = 5  # of the invented stamps, only the last few get a warning
_UNKNOWN_AGE = 7 * 86400
_FILE_CLOCK_LAG = 0.02  # the kernel stamps files from a coarse clock, which runs a few milliseconds behind


class Page(NamedTuple):
    """One file of the notes, as it was read."""

    path: Path
    raw: bytes
    notes: Notes
    modified_at: float


@dataclass(frozen=True)
class DatedNotes:
    """The notes as they were read, with their newest entry and the cutoff that this gives."""

    pages: list[Page]
    notes: Notes  # of daily files: the entries and marks of all the pages, and no rows
    written_by: float  # every entry had been written by this time
    unseen: dict[str, float]  # entries with no sighting yet, and when each had been written by
    corrected: dict[str, float]  # sightings that a clock which was fast had put in the future
    newest: Entry | None
    cutoff: float | None


def place(
    path: Path, tz: tzinfo, sightings: Mapping[str, float], now: float, *, every_day: bool = False
) -> DatedNotes:
    """Read the notes and find their cutoff. `sightings` says when each entry was first seen, by its key.

    Models invent times, so a stamp counts as no later than the moment it was seen written.
    """
    pages = _pages(path, tz, now, every_day)
    seen: list[tuple[Entry, float]] = []
    unseen: dict[str, float] = {}
    for page in pages:
        dated = list(_when_seen(page, tz, sightings, now))
        seen += dated
        # An old day's file comes into view when a newer one is deleted. It is no news.
        if page.path == path or page.modified_at > now - 86400 or not sightings:
            unseen |= {entry.key: at for entry, at in dated if entry.key not in sightings}
    notes = pages[0].notes if pages and pages[0].path == path else _merged(pages)

    ahead = [entry for entry, seen_at in seen if seen_at > now + CLOCK_SLACK]
    counted = [
        (min(entry.at, seen_at // 1, now // 1), entry)
        for entry, seen_at in seen
        if seen_at <= now + CLOCK_SLACK
    ]
    cutoff, newest = max(reversed(counted), key=lambda pair: pair[0], default=(None, None))
    # Nothing tells when those were really written, so they are put where they can hide nothing.
    corrected = dict.fromkeys((entry.key for entry in ahead), (cutoff or now - _UNKNOWN_AGE) - 1)
    if ahead:
        notes.warnings.append(
            f"Line {ahead[-1].line} was written while the clock was ahead, so it gives no cutoff."
        )
    written_by = max((_written_by(page.modified_at, now) for page in pages), default=now)
    return DatedNotes(pages, notes, written_by, unseen | _only(corrected, unseen), corrected, newest, cutoff)


def _only(values: dict[str, float], keys: Mapping[str, float]) -> dict[str, float]:
    return {key: value for key, value in values.items() if key in keys}


def _written_by(modified_at: float, now: float) -> float:
    return min(now, modified_at + _FILE_CLOCK_LAG)


def _pages(path: Path, tz: tzinfo, now: float, every_day: bool) -> list[Page]:
    """The notes' files as read, oldest first. Of daily files, the latest few, or more to find an entry."""
    pages: list[Page] = []
    for each in reversed(days.so_far(path, now, tz)):
        if len(pages) >= days.RECENT and not every_day and any(page.notes.entries for page in pages):
            break
        content = file.read(each)
        modified_at = content.modified_at or now
        notes = reader.parse(content.text, tz, _written_by(modified_at, now), days.label(path, each))
        for entry in notes.entries if each != path else ():
            entry.key = key_in(path, each, entry)
        pages.append(Page(each, content.raw, notes, modified_at))
    return pages[::-1]


def key_in(notes: Path, page: Path, entry: Entry) -> str:
    """The key of an entry's sighting. The same line can stand in every day's file."""
    return entry.key if page == notes else f"{page.relative_to(notes)}:{entry.key}"


def _merged(pages: list[Page]) -> Notes:
    merged = Notes([], blank=all(page.notes.blank for page in pages))
    for page in pages:
        merged.entries += page.notes.entries
        merged.receipts += page.notes.receipts
        merged.warnings += [
            f"{page.path.name}: {warning}" for warning in page.notes.warnings if page.notes.entries
        ]
    if not merged.entries and not merged.blank:
        merged.warnings.append("No entry in these files has a time that can be placed.")
    return merged


def _when_seen(
    page: Page, tz: tzinfo, sightings: Mapping[str, float], now: float
) -> Iterator[tuple[Entry, float]]:
    """Each entry that can give a cutoff, and when it had been written by. Doubts join the page's warnings."""
    notes, written_by, invented = page.notes, _written_by(page.modified_at, now), []
    oldest_first = not notes.entries or notes.entries[0].at <= notes.entries[-1].at
    handover_lines = [mark.line for mark in notes.handovers]
    for entry in notes.entries:
        if not entry.is_first_hand:  # what happened before it must still be told
            continue
        seen_at = sightings.get(entry.key)
        if seen_at is None:
            clock_was_ahead = min(entry.at, page.modified_at) > now + CLOCK_SLACK
            seen_at = page.modified_at if clock_was_ahead else written_by
            # A handover line has moved the file's time on, but says when what is above it was there.
            index = bisect(handover_lines, entry.line)
            handover_at = notes.handovers[index].at if index < len(handover_lines) else None
            if handover_at and (entry.at > written_by or (oldest_first and not sightings)):
                seen_at = min(seen_at, handover_at)
        if entry.at > seen_at + CLOCK_SLACK:
            invented.append((entry, seen_at))
        yield entry, seen_at
    notes.warnings += [
        doubt(entry, seen_at, tz) + " The earlier time counts."
        for entry, seen_at in invented[-_WARNING_LIMIT:]
    ]


def doubt(entry: Entry, seen_at: float, tz: tzinfo) -> str:
    """The warning for an entry that is stamped later than it was seen."""
    stamped, seen = local_time.stamp(entry.at, tz), local_time.stamp(seen_at, tz)
    return f"Line {entry.line} is stamped {stamped}, but was written by {seen}."
