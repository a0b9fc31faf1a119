"""Work that keeps failing. A fault is logged when it begins, and is an incident if it lasts."""

from collections.abc import Callable
from typing import NamedTuple

import structlog

from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.database import JournalError
from shiftlog.times.clock import Clock

LASTING = 3.0

log = structlog.get_logger("shiftlog")


class _Fault(NamedTuple):
    why: str
    since: float
    latest: float
    is_the_journals: bool


class Faults:
    def __init__(self, agent: str | None, clock: Clock, changed: Callable[[], None]) -> None:
        self._clock = clock
        self._log = log.bind(agent=agent) if agent else log
        self._changed = changed
        self._faults: dict[str, _Fault] = {}

    def failed(self, doing: str, error: BaseException) -> None:
        """Note a failure. `doing` completes "shiftlog cannot ..."."""
        earlier, now = self._faults.get(doing), self._clock.awake()
        if earlier is None or earlier.why != cause(error):
            is_a_bug = not isinstance(error, OSError | ShiftlogError)
            self._log.error(f"cannot {doing}", why=cause(error), exc_info=error if is_a_bug else None)
        since = earlier.since if earlier else now
        self._faults[doing] = _Fault(cause(error), since, now, isinstance(error, JournalError))
        self._changed()

    def passed(self, doing: str) -> None:
        if self._faults.pop(doing, None):
            self._changed()

    def forget_all(self) -> None:
        for doing in list(self._faults):
            self.passed(doing)

    def lasting(self) -> str | None:
        """A sentence on the oldest fault that has come back for some seconds. The journal reports its own."""
        for doing, fault in self._faults.items():
            if fault.latest - fault.since >= LASTING and not fault.is_the_journals:
                return f"shiftlog cannot {doing}: {fault.why.rstrip('.')}."
        return None
