"""The parts of a catch-up run side by side. One that fails or overruns costs only itself."""

import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import wait
from typing import Generic, TypeVar

import structlog

from shiftlog.errors import ShiftlogError, cause
from shiftlog.system import cancelling
from shiftlog.times import durations

T = TypeVar("T")
WIND_DOWN = 1.0  # after its deadline, for a part to return what it has got so far

log = structlog.get_logger("shiftlog")


class PartFailedError(ShiftlogError):
    pass


class Part(Generic[T]):
    def __init__(self, work: Callable[[], T], seconds: float) -> None:
        self._seconds = seconds
        self._scope = cancelling.Scope(seconds)
        self._future = self._scope.start(work)

    def result(self) -> T:
        """Wait for the part's result. Whatever went wrong, the error is a PartFailedError."""
        try:
            while not wait([self._future], timeout=0.05).done:
                cancelling.check()
                if time.monotonic() > self._scope.deadline + WIND_DOWN:
                    raise PartFailedError(f"it took more than {durations.spell(self._seconds)}")
        finally:
            self._scope.cancel()
        try:
            return self._future.result()
        except Exception as error:
            if not isinstance(error, OSError | sqlite3.Error | ShiftlogError):
                log.error("a part of the catch-up failed", exc_info=error)
            raise PartFailedError(cause(error).rstrip(".")) from error
