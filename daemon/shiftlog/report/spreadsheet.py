"""`audit --csv`."""

import csv
import io
from collections.abc import Mapping, Sequence

from shiftlog.text import printable

COLUMNS = (
    *("agent", "number", "reason", "begun_at", "asked_at", "stopped_at", "started_at", "notes", "stop"),
    *("last_note_at", "gap_seconds", "commits", "receipt", "receipt_at", "found", "draft", "recovered"),
)


def render(handovers: Sequence[Mapping[str, object]]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(COLUMNS)
    for fields in handovers:
        writer.writerow(_cell(fields[name]) for name in COLUMNS)
    return sheet.getvalue()


def _cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from taking text for a formula or a number."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | list):
        return value
    text = printable(value if isinstance(value, str) else " ".join(value))
    is_number = text.replace(".", "", 1).replace("e", "", 1).isdecimal()
    return f"'{text}" if is_number or text.lstrip().startswith(("=", "+", "-", "@")) else text
