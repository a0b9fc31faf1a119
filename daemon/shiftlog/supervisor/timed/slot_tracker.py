"""The one tracker of slots: those of restarts, jobs and the digest.

The journal, not APScheduler, remembers which slot is next, so that one missed in downtime is found.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import tzinfo
from functools import partial
from typing import NamedTuple

from shiftlog.journal.slots import SlotKey
from shiftlog.journal.store import Journal
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.system.threads import in_thread
from shiftlog.times import slots
from shiftlog.times.clock import Clock
from shiftlog.times.slots import Cursor
from shiftlog.times.timetable import Rule

REVIEW_EVERY = 30.0  # to try again after a failure, and to notice that the clock was set back


class DueSlots(NamedTuple):
    slots: list[float]  # oldest first
    previous: float | None  # the one that was served before these
    # Marks them served, unless that has been done: it returns whether they are the caller's to act on. It
    # blocks. Call it in the transaction that acts on them, so that a killed daemon does both or neither.
    claim: Callable[[], bool]


class Timetable(NamedTuple):
    key: SlotKey
    rules: Sequence[Rule]
    doing: str  # names it in errors
    serve: Callable[[DueSlots], Awaitable[None]]


class SlotTracker:
    def __init__(self, journal: Journal, scheduler: Scheduler, clock: Clock) -> None:
        self._journal, self._scheduler, self._clock = journal, scheduler, clock
        self._scheduled: dict[str, tuple[Timetable, tzinfo, float | None]] = {}  # by `doing`
        self._reviewed_at = float("inf")
        self._one_at_a_time = asyncio.Lock()

    async def review(self, timetables: Sequence[Timetable], tz: tzinfo) -> None:
        """Follow these timetables and no others.

        Each slot is served by itself, so a slow one delays no other.
        """
        async with self._one_at_a_time:
            now = self._clock.wall()
            cursors = await in_thread(partial(self._plan, timetables, tz, now, now < self._reviewed_at))
            self._reviewed_at = now
            for doing in self._scheduled.keys() - {timetable.doing for timetable in timetables}:
                self._scheduler.cancel(doing)
                del self._scheduled[doing]
            for timetable, cursor in zip(timetables, cursors, strict=True):
                self._schedule(timetable, tz, cursor)

    def _plan(self, timetables: Sequence[Timetable], tz: tzinfo, now: float, afresh: bool) -> list[Cursor]:
        stored, cursors = self._journal.slots.all(), []
        for key, rules, *_ in timetables:
            old = stored.pop(key, Cursor())
            cursors.append(new := slots.planned(old, rules, tz, now, afresh=afresh))
            if new != old:
                self._journal.slots.move(key, old, new)
        for key in stored:
            self._journal.slots.forget(key)
        return cursors

    def _schedule(self, timetable: Timetable, tz: tzinfo, cursor: Cursor) -> None:
        doing = timetable.doing
        is_known = doing in self._scheduled and self._scheduled[doing][2] == cursor.next_slot
        self._scheduled[doing] = (timetable, tz, cursor.next_slot)
        if not is_known or cursor.is_due(self._clock.wall()):
            self._scheduler.at(cursor.next_slot, doing, partial(self._serve, doing))

    async def _serve(self, doing: str) -> None:
        """Serve all of one timetable that is due. If that raises, its slots stay due."""
        while doing in self._scheduled:
            timetable, tz, _ = self._scheduled[doing]
            cursor, now = await in_thread(partial(self._journal.slots.get, timetable.key)), self._clock.wall()
            if not cursor.is_due(now):
                if doing in self._scheduled:
                    self._schedule(*self._scheduled[doing][:2], cursor)
                return
            come, served = await in_thread(partial(slots.take_due, cursor, timetable.rules, tz, now))
            claim = partial(self._journal.slots.move, timetable.key, cursor, served)
            await timetable.serve(DueSlots(come, cursor.last_slot, claim))
