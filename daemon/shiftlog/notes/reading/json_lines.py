"""Notes that are kept as JSON Lines: one object on each line, with its time in one of the fields."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from shiftlog.notes.reading import plans
from shiftlog.notes.reading.lines import StampedLine
from shiftlog.notes.stamps import stamps
from shiftlog.notes.stamps.stamps import Stamp
from shiftlog.text.decoding import decode, naming

WHY_NOT = "is JSON Lines, and the entries, handover lines and receipts that shiftlog adds are not JSON"

_SUFFIXES = (".jsonl", ".ndjson")
_SAMPLE = 65536  # bytes at the start of a file in which its first line must end
_TIME_FIELD = re.compile(r"t|ts|at|when|day|date ?time|time ?stamp|time|date|(?:logged|recorded)(?: at)?")
_EPOCH_FIELD = re.compile(r"(?:^| )(?:t|ts|at|time|timestamp|date|created|epoch)(?: ms)?$")
_EPOCH_SECONDS = (10**9, 4 * 10**9)  # 2001 to 2096; other numbers are no times
_NOT_DONE = ("planned", "todo", "upcoming", "scheduled")
_VALUE_LIMIT = 60  # characters; a longer value is no stamp


def is_format_of(name: str, rows: list[str]) -> bool:
    """Whether a file is JSON Lines, by its name or its first line below any receipts."""
    first = next((row for row in rows if row.strip() and not row.startswith("Picked up ")), "")
    return name.lower().endswith(_SUFFIXES) or _fields(first) is not None


def is_file(path: Path) -> bool:
    """Whether the file at `path`, which may be missing or unreadable, is JSON Lines."""
    head = b""
    try:
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_SAMPLE)
    except OSError:
        pass  # the name may still tell
    with naming(path):
        return is_format_of(path.name, decode(head).split("\n"))


def read_record(row: str) -> StampedLine | None:
    """Read a line. Its stamp is in a field named as a time, or else is the earliest that is no plan."""
    fields = _fields(row)
    if not fields or fields.get("status") in _NOT_DONE:
        return None
    values = {_words(name): value for name, value in fields.items()}
    if isinstance(values.get("date"), str) and isinstance(values.get("time"), str):
        values["date time"] = f"{values['date']} {values['time']}"
    by_name = {
        name: stamp
        for name, value in values.items()
        if (stamp := _stamp(name, value)) and not plans.is_named_in(name)
    }
    named = [stamp for name, stamp in by_name.items() if _TIME_FIELD.fullmatch(name)]
    choices = [stamp for stamp in named if stamp.seconds is not None] or named or list(by_name.values())
    if not choices:
        return None
    return StampedLine("record", min(choices, key=lambda stamp: stamp.order), row.strip())


def _fields(row: str) -> dict[str, Any] | None:
    if not row.lstrip().startswith("{"):
        return None
    try:
        fields: dict[str, Any] = json.loads(row.rstrip().removesuffix(","))
    except (ValueError, RecursionError):
        return None
    return fields


def _words(name: str) -> str:
    """A field's name as words: "createdAt" and "created_at" are both "created at"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().lower()


def _stamp(name: str, value: object) -> Stamp | None:
    """The stamp that is the whole of a value, written out or in seconds or milliseconds since 1970."""
    if isinstance(value, str):
        stamp = stamps.read(value) if len(value) <= _VALUE_LIMIT else None
        return stamp if stamp and stamp.year and stamp.end == len(value.rstrip()) else None
    if isinstance(value, int | float) and _EPOCH_FIELD.search(name):
        least, most = _EPOCH_SECONDS
        for per_second in (1, 1000):
            if least * per_second <= value < most * per_second:
                return stamps.read(
                    f"{datetime.fromtimestamp(value / per_second, UTC):%Y-%m-%dT%H:%M:%S}+00:00"
                )
    return None
