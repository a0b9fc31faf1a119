"""Moving the older entries of a long log to its cold log, `ID.log.md`, so that the record stays short."""

from datetime import tzinfo

from shiftlog.book.records import parsing
from shiftlog.book.records.record import Record
from shiftlog.notes import file
from shiftlog.notes.reading import reader
from shiftlog.system import files
from shiftlog.text.formatting import size

LOG_LIMIT = 24_000  # bytes; half of it stays in the record
_POINTER = "Older entries are in "


def is_needed(record: Record) -> bool:
    """Whether the record's log, as it is on disk, is over the limit."""
    if record.path.stat().st_size <= LOG_LIMIT:
        return False
    return size(parsing.load(record.path, record.audience).log) > LOG_LIMIT


def move_older_entries(record: Record, tz: tzinfo, now: float) -> None:
    """Write the older entries to the cold log, and take them out of `record`, which the caller then saves.

    In that order, a crash between the two steps repeats entries and loses none.
    """
    lines, bytes_left = record.log.split("\n"), size(record.log)
    entries = reader.parse(record.log, tz, now).entries
    start = end = entries[0].line - 1 if entries else 0
    for entry in entries[:-1]:
        if bytes_left > LOG_LIMIT // 2:
            bytes_left -= size("\n".join(lines[end : entry.end]))
            end = entry.end
    moving = "\n".join(lines[start:end]).strip()
    if not moving:
        return
    already_cold = file.read(record.cold_log_path).text
    if not already_cold.endswith(f"{moving}\n"):
        files.write(record.cold_log_path, f"{already_cold}\n{moving}\n".lstrip("\n"), 0o644)
    head = [line for line in lines[:start] if line.strip() and not line.startswith(_POINTER)]
    record.log = "\n".join([*head, f"{_POINTER}{record.cold_log_path.name}", "", *lines[end:]])
