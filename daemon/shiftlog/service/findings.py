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


def advise(check: str, passed: bool, ok_message: str, warning: str, fix: str) -> Finding:
    """The finding for a check that can only warn."""
    return Finding(check, "ok", ok_message) if passed else Finding(check, "warning", warning, fix)


def attempt(check: str, action: Callable[[], object], ok_message: str, fix: str) -> Finding:
    """Run `action` as a check. If it raises, the check has failed, and the error is its message."""
    try:
        action()
    except (OSError, ShiftlogError) as error:
        return Finding(check, "failed", cause(error), fix)
    return Finding(check, "ok", ok_message)
