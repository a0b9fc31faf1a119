"""What `doctor` reports."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from shiftlog.errors import ShiftlogError, cause


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    message: str
    fix: str | None = None
    agent: str | None = None


def advise(check: str, holds: bool, good: str, bad: str, fix: str) -> Finding:
    return Finding(check, "ok", good) if holds else Finding(check, "warning", bad, fix)


def attempt(check: str, action: Callable[[], object], good: str, fix: str) -> Finding:
    try:
        action()
    except (OSError, ShiftlogError) as error:
        return Finding(check, "failed", cause(error), fix)
    return Finding(check, "ok", good)
