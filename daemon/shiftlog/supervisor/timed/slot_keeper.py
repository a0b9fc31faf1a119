"""Tells each agent when a slot, or the end of a `stop --until`, has come.

The journal, not APScheduler, remembers which slot is next, so that one missed in downtime is found.
"""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from functools import partial
from itertools import chain, takewhile

from shiftlog.journal.store import Journal
from shiftlog.shift.events import Due, Start
from shiftlog.supervisor.agents.runner import Runner
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.system.threads import in_thread
from shiftlog.times import slots

REVIEW_EVERY = 20.0  # to try again after a failure, and to notice that the clock was set back
MISSED_LIMIT = 500  # slots recorded for one absence
LOOK_BACK = 400 * 86400


class SlotKeeper:
    def __init__(self, runners: Mapping[str, Runner], journal: Journal, scheduler: Scheduler) -> None:
        self._runners = runners
        self._journal = journal
        self._scheduler = scheduler
        self._planned: dict[str, tuple[str | None, float | None]] = {}  # by which timetable, and the slot
        self._reviewed_at = float("inf")
        self._one_at_a_time = asyncio.Lock()

    async def review(self, now: float | None = None) -> None:
        """Serve all that is due, and have the scheduler call again when the next thing is."""
        async with self._one_at_a_time:
            now = time.time() if now is None else now
            set_back = now < self._reviewed_at
            runners = [runner for runner in self._runners.values() if not runner.state.orders.removed]
            results = await asyncio.gather(
                *(self._review_agent(runner, now, set_back) for runner in runners), return_exceptions=True
            )
            coming = [time for times in results if isinstance(times, list) for time in times]
            self._scheduler.at(min(coming, default=None), "start a scheduled handover", self.review)
            for result in results:
                if isinstance(result, BaseException):
                    raise result  # its slot stays due
            self._reviewed_at = now

    def forget(self, name: str) -> None:
        self._planned.pop(name, None)

    async def _review_agent(self, runner: Runner, now: float, set_back: bool) -> list[float]:
        """Returns the times at which the agent next needs this."""
        rules, tz = runner.shift.configured.restart_at, runner.shift.config.zone
        timetable = f"{tz} {rules}"
        if runner.name not in self._planned:
            row = await in_thread(partial(self._journal.agent, runner.name))
            self._planned[runner.name] = (row.timetable, row.next_slot)
        planned_by, slot = self._planned[runner.name]
        is_due = planned_by == timetable and slot is not None and slot <= now
        if slot is not None and is_due:
            later = takewhile(lambda at: at <= now, slots.following(rules, tz, max(slot, now - LOOK_BACK)))
            *passed, latest = await in_thread(lambda: deque(chain([slot], later), maxlen=MISSED_LIMIT))
            await runner.tell(Due(latest, tuple(passed)))
        if is_due or set_back or planned_by != timetable:
            upcoming = next(
                (at for at in slots.following(rules, tz, now) if not runner.state.has_had(at)), None
            )
            await in_thread(partial(self._journal.set_next_slot, runner.name, timetable, upcoming))
            self._planned[runner.name] = (timetable, upcoming)
        if (runner.state.orders.resume_at or float("inf")) <= now:
            await runner.tell(Start())
        times = (self._planned[runner.name][1], runner.state.orders.resume_at)
        return [time for time in times if time is not None]
