"""Tells each agent when a slot, or the end of a `stop --until`, has come.

The journal, not APScheduler, remembers which slot is next.
"""

import time
from collections import deque
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import takewhile

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from shiftlog.errors import ShiftlogError
from shiftlog.journal.store import Journal
from shiftlog.shift.events import Due, Start
from shiftlog.supervisor import slots
from shiftlog.supervisor.runner import Runner

TICK = 20  # APScheduler sleeps in awake time, so only a tick notices a wake from sleep or a clock step
MISSED_LIMIT = 500  # slots recorded for one absence
LOOK_BACK = 400 * 86400

log = structlog.get_logger("shiftlog")


class SlotScheduler:
    def __init__(self, runners: Mapping[str, Runner], journal: Journal) -> None:
        self._runners = runners
        self._journal = journal
        self._next: dict[str, tuple[str | None, float | None]] = {}
        self._checked_at = float("inf")
        # By default a job is dropped if the loop is a second late.
        self._scheduler = AsyncIOScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 9}
        )
        self._scheduler.start()

    async def tick(self) -> None:
        self.check(time.time())

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    def check(self, now: float) -> None:
        set_back, self._checked_at = now < self._checked_at, now
        coming = []
        for runner in self._runners.values():
            try:
                coming.append(self._check_agent(runner, now, set_back))
                if runner.state.resume_at is not None and runner.state.resume_at <= now:
                    runner.dispatch(Start())
                coming.append(runner.state.resume_at)
            except ShiftlogError as error:  # the slot stays due, for the next tick
                log.error("cannot start a scheduled handover", agent=runner.name, why=str(error))
        if soonest := min(filter(None, coming), default=None):
            when = datetime.fromtimestamp(soonest, UTC)
            self._scheduler.add_job(self.tick, "date", run_date=when, id="slot", replace_existing=True)

    def _check_agent(self, runner: Runner, now: float, set_back: bool) -> float | None:
        rules, tz = runner.worker.agent.restart_at, runner.worker.config.zone
        timetable = f"{tz} {rules}"
        if runner.name not in self._next:
            row = self._journal.agent(runner.name)
            self._next[runner.name] = (row.timetable, row.next_slot)
        planned_by, slot = self._next[runner.name]
        due = planned_by == timetable and slot is not None and slot <= now
        if slot is not None and due:
            later = slots.following(rules, tz, max(slot, now - LOOK_BACK))
            *passed, latest = deque([slot, *takewhile(lambda at: at <= now, later)], maxlen=MISSED_LIMIT)
            runner.dispatch(Due(latest, tuple(passed)))
        if due or set_back or planned_by != timetable:
            slot = next((at for at in slots.following(rules, tz, now) if not runner.state.has_had(at)), None)
            self._journal.set_next_slot(runner.name, timetable, slot)
            self._next[runner.name] = (timetable, slot)
        return slot
