"""`audit --csv` and `usage --csv`."""

import csv
import io
from collections.abc import Mapping, Sequence

from shiftlog.text.formatting import printable

_USAGE = ("input", "cache_read", "cache_write", "output", "cost")
USAGE_COLUMNS = ("day", "agent", "model", *_USAGE)
AUDIT_COLUMNS = (
    *("agent", "number", "reason", "begun_at", "asked_at", "stopped_at", "started_at", "notes", "stop"),
    *("last_note_at", "gap_seconds", "commits", "receipt", "receipt_at", "found", "draft", "recovered"),
    *_USAGE,  # of the conversation that ended
)


def render(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(columns)
    for fields in rows:
        writer.writerow(_cell(fields.get(name)) for name in columns)
    return sheet.getvalue()


def _cell(value: object) -> object:
    """A value as a CSV cell. An apostrophe stops a spreadsheet from taking text for a formula or a number."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | list):
        return value
    text = printable(value if isinstance(value, str) else " ".join(value))
    is_number = text.replace(".", "", 1).replace("e", "", 1).isdecimal()
    return f"'{text}" if is_number or text.lstrip().startswith(("=", "+", "-", "@")) else text
