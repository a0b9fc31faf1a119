"""Calling off blocking work.

A thread cannot be killed. So work runs inside a scope, and whatever may wait for long, such as an
outside program, asks the scope whether to go on.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


class CancelledError(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it passes through handlers of ordinary errors."""


class Scope:
    def __init__(self, seconds: float = float("inf")) -> None:
        """A scope ends no later than the one in which it is made, and is cancelled with it."""
        self._outer = _current.get()
        self._cancelled = False
        self.deadline: float = min(time.monotonic() + seconds, deadline())

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled or (self._outer is not None and self._outer.is_cancelled)

    def call(self, work: Callable[[], T]) -> T:
        token = _current.set(self)
        try:
            return work()
        finally:
            _current.reset(token)

    def start(self, work: Callable[[], T]) -> "Future[T]":
        """Call `work` on a new thread. Not a pool, so that stuck work holds up no other, nor our exit."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(self.call(work))
            except (Exception, CancelledError) as error:
                future.set_exception(error)

        threading.Thread(target=run, name="work", daemon=True).start()
        return future


_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def check() -> None:
    """Raise CancelledError if the current work has been called off."""
    if (scope := _current.get()) and scope.is_cancelled:
        raise CancelledError


def deadline() -> float:
    """The awake time by which the current work must be done."""
    scope = _current.get()
    return scope.deadline if scope else float("inf")
