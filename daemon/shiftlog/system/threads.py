"""Blocking work, off the event loop."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from shiftlog.errors import ShiftlogError
from shiftlog.system import cancelling
from shiftlog.times import durations

T = TypeVar("T")


class OverdueError(ShiftlogError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"it has not finished in {durations.spell(seconds)}")


class StillBusyError(ShiftlogError):
    """The lane's call goes on, and has not overrun yet."""


async def in_thread(work: Callable[[], T], limit: float | None = None) -> T:
    """Call `work` on a thread of its own. If we are cancelled, or it overruns `limit`, it is called off."""
    scope = cancelling.Scope()
    future = scope.start(work)
    try:
        if not await _finishes(future, limit):
            raise OverdueError(limit or 0)
        return future.result()
    finally:
        scope.cancel()


class Lane:
    """Lets one thread at a time at an object.

    A call that hangs then costs one thread, however often we try.
    """

    def __init__(self) -> None:
        self._call: Future[Any] | None = None
        self._overdue_at = 0.0
        self._limit = 0.0

    async def run(self, work: Callable[[], T], limit: float, *, patience: float | None = None) -> T:
        """Call `work` once the lane is free. It may take `limit` seconds, and is then called off.

        With `patience`, we wait no longer than that in all, and leave the call to finish by itself.
        """
        give_up_at = time.monotonic() + (limit if patience is None else patience)
        while self._call and not self._call.done():
            await self._wait(self._call, give_up_at)
        scope = cancelling.Scope(limit)
        self._call = call = scope.start(work)
        self._limit, self._overdue_at = limit, scope.deadline
        try:
            await self._wait(call, scope.deadline if patience is None else give_up_at)
        except (OverdueError, asyncio.CancelledError):
            scope.cancel()
            raise
        return call.result()

    async def _wait(self, call: Future[Any], give_up_at: float) -> None:
        overruns_first = self._overdue_at <= give_up_at
        if not await _finishes(call, min(give_up_at, self._overdue_at) - time.monotonic()):
            raise OverdueError(self._limit) if overruns_first else StillBusyError("it is still busy")


async def _finishes(future: Future[Any], seconds: float | None) -> bool:
    if seconds is None or seconds > 0:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def tell_the_loop(_: object) -> None:
            with suppress(RuntimeError):  # the daemon has stopped meanwhile
                loop.call_soon_threadsafe(done.set)

        future.add_done_callback(tell_the_loop)
        await is_set_within(done, seconds)
    return future.done()


async def is_set_within(event: asyncio.Event, seconds: float | None) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
