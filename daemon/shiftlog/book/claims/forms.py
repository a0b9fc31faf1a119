"""Checking the JSON object that a plan or an assessment is given as, and writing it as a log entry."""

from typing import Any

from shiftlog.book.records.record import as_list
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.text.formatting import printable

TEXT_LIMIT = 20_000


def read(form: Any, keys: tuple[str, ...], optional: tuple[str, ...] = ()) -> dict[str, str]:
    """The text of each key. A key that is unknown, missing or too long is refused."""
    if not isinstance(form, dict):
        raise UsageError(f"expected a JSON object with the keys {', '.join(keys)}.")
    if unknown := [key for key in form if key not in keys]:
        hint = did_you_mean(unknown[0], list(keys))
        raise UsageError(f'"{unknown[0]}" is not one of {", ".join(keys)}.{hint}')
    fields = {key: _as_text(form.get(key)) for key in keys}
    if empty := [key for key in keys if not fields[key].strip() and key not in optional]:
        raise UsageError(f"{', '.join(empty)} must be given. A line for each is enough.")
    if too_long := [key for key in keys if len(fields[key]) > TEXT_LIMIT]:
        raise UsageError(f"{too_long[0]} is longer than the limit of {TEXT_LIMIT:,} characters.")
    return fields


def log_text(title: str, fields: dict[str, str]) -> str:
    return "\n".join([title, *(f"- {key}: {value}" for key, value in fields.items() if value)])


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return printable("; ".join(as_list(value)))
