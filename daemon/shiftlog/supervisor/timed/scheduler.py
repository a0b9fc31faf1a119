"""APScheduler, set up so that neither sleep nor a step of the clock upsets it. It runs all timed work."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.date import DateTrigger

from shiftlog.supervisor.checks.faults import Faults

Job = Callable[[], Awaitable[None]]


class _Every(BaseTrigger):  # type: ignore[misc]
    """An interval that counts from now. APScheduler's own would list every run that a long sleep missed."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class _ClockProofScheduler(AsyncIOScheduler):  # type: ignore[misc]
    def wakeup(self) -> None:
        """Pull in the intervals after the clock is set back, or each would stall until it had caught up."""
        now = datetime.now(UTC)
        for job in self.get_jobs():
            if isinstance(job.trigger, _Every) and job.next_run_time > now + job.trigger.interval:
                job.modify(next_run_time=now)
        super().wakeup()


class Scheduler:
    """Runs jobs at intervals, or at set times.

    APScheduler waits in awake time, so only its next run notices that the wall clock has moved.
    The daemon has a job that runs every few seconds, which sees to that.
    """

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._running: set[str] = set()
        self._intervals: dict[str, float] = {}
        # By default a job is dropped if the loop is a second late. `_run` sees to overlaps, without a
        # warning.
        self._scheduler = _ClockProofScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 100}
        )
        self._scheduler.start()

    def every(self, seconds: float | None, doing: str, job: Job) -> None:
        """Run `job` now and then at intervals; or with None, no longer. `doing` names it in errors."""
        if seconds is None:
            self.cancel(doing)
        elif self._intervals.get(doing) != seconds:
            self._intervals[doing] = seconds
            self._add(doing, job, _Every(seconds), next_run_time=datetime.now(UTC))

    def at(self, wall_time: float | None, doing: str, job: Job) -> None:
        """Run `job` once, in place of any that is planned under this name."""
        if wall_time is None:
            self.cancel(doing)
        else:
            self._add(doing, job, DateTrigger(datetime.fromtimestamp(wall_time, UTC), UTC))

    def cancel(self, doing: str) -> None:
        self._intervals.pop(doing, None)
        self._faults.passed(doing)
        if self._scheduler.get_job(doing):
            self._scheduler.remove_job(doing)

    def stop(self) -> None:
        self._scheduler.pause()  # or a job that is due now would be cancelled before `_run` could catch that
        self._scheduler.shutdown(wait=False)

    def _add(self, doing: str, job: Job, trigger: BaseTrigger, **when: datetime) -> None:
        self._scheduler.add_job(self._run, trigger, (doing, job), id=doing, replace_existing=True, **when)

    async def _run(self, doing: str, job: Job) -> None:
        if doing in self._running:
            return
        self._running.add(doing)
        try:
            await job()
        except asyncio.CancelledError:
            pass  # the daemon is stopping, and APScheduler would log that as an error
        except Exception as error:
            self._faults.failed(doing, error)
        else:
            self._faults.passed(doing)
        finally:
            self._running.discard(doing)
