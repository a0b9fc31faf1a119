"""What an agent wrote in a period. The digest, the report and `notes` all ask this."""

from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.masking.masker import mask
from shiftlog.notes import days, file
from shiftlog.notes.reading import cutoff, reader
from shiftlog.notes.writing import archive


def archived_pages(notes: Path, tz: tzinfo, since: float, now: float) -> list[cutoff.Page]:
    """The archive's files, oldest first, but for those that cannot have an entry from `since` on."""
    return _pages(archive.months(notes), tz, since, now)


class Written(NamedTuple):
    at: float
    text: str
    is_recovered: bool


def entries(notes: Path, tz: tzinfo, since: float, now: float) -> list[Written]:
    """The agent's entries from `since` on, in the notes and their archive, oldest first.

    No entry counts as later than its file's last change.
    """
    written = [
        Written(min(entry.at, page.modified_at), mask(entry.text), entry.is_recovered)
        for page in _pages([*archive.months(notes), *days.every_file(notes)], tz, since, now)
        for entry in page.notes.entries
        if is_from(entry, since) and not (entry.is_owners or entry.is_for_the_agenda)
    ]
    return sorted(written, key=lambda entry: entry.at)


def is_from(entry: reader.Entry, since: float) -> bool:
    """Whether the entry may have been written from `since` on. A stamp may give only the day."""
    return entry.at + {"second": 1, "minute": 60, "day": 86400}[entry.precision] > since


def _pages(paths: list[Path], tz: tzinfo, since: float, now: float) -> list[cutoff.Page]:
    pages = []
    for path in paths:
        if path.exists() and path.stat().st_mtime >= since - 1:
            content = file.read(path)
            modified_at = content.modified_at or now
            notes = reader.parse(content.text, tz, modified_at, days.label_of_any(path))
            pages.append(cutoff.Page(path, content.raw, notes, modified_at))
    return pages
