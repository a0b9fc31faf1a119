"""The config's timetables, and what is done at each of their slots."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from shiftlog.config.jobs import Job
from shiftlog.config.schema import Agent
from shiftlog.journal import slots
from shiftlog.journal.store import Journal
from shiftlog.report.schema import Status
from shiftlog.shift.events import Due, Start
from shiftlog.supervisor.agents.runner import Runner
from shiftlog.supervisor.agents.runners import Runners
from shiftlog.supervisor.timed import daily_digest, jobs
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.supervisor.timed.slot_tracker import DueSlots, SlotTracker, Timetable
from shiftlog.system.threads import in_thread
from shiftlog.times.clock import Clock


class Timetables:
    def __init__(
        self,
        agents: Runners,
        journal: Journal,
        scheduler: Scheduler,
        clock: Clock,
        status: Callable[[], Status],
        check_budgets: Callable[[], Awaitable[None]],
    ) -> None:
        """`status` is a function that returns the status, and blocks."""
        self._agents, self._journal, self._scheduler, self._clock = agents, journal, scheduler, clock
        self._status, self._check_budgets = status, check_budgets
        self._tracker = SlotTracker(journal, scheduler, clock)

    async def review(self) -> None:
        """Bring the slots in step with the config and the clock."""
        config = self._agents.config
        await in_thread(partial(jobs.forget_unlisted, config, self._journal, self._clock.wall()))
        await self._tracker.review(list(self._all()), config.zone)
        await self._end_pauses()

    def _all(self) -> Iterator[Timetable]:
        config = self._agents.config
        yield Timetable(slots.DIGEST, config.alerts.digest_at, "send the digest", self._send_digest)
        for name, agent in config.agents.items():
            restart = partial(self._restart, self._agents.by_name[name])
            yield Timetable(slots.of_restarts(name), agent.restart_at, f"start {name}'s handover", restart)
            for job in agent.jobs:
                doing = f'run {name}\'s job "{job.name}"'
                yield Timetable(slots.of_job(name, job.name), job.at, doing, partial(self._give, agent, job))

    async def _restart(self, runner: Runner, due: DueSlots) -> None:
        """Tell a runner that its restart is due.

        That is safe to repeat: the machine ignores a slot it has had.
        """
        await runner.tell(Due(due.slots[-1], tuple(due.slots[:-1])))
        await in_thread(due.claim)

    async def _give(self, agent: Agent, job: Job, due: DueSlots) -> None:
        if agent.daily_tokens:
            await self._check_budgets()
        config, now = self._agents.config, self._clock.wall()
        await in_thread(partial(jobs.serve, config, self._journal, agent, job, due, now))
        self._agents.notify(agent.name)

    async def _send_digest(self, due: DueSlots) -> None:
        config, now = self._agents.config, self._clock.wall()
        await in_thread(lambda: daily_digest.send(config, self._journal, self._status(), due, now))
        self._agents.notify(None)

    async def _end_pauses(self) -> None:
        """Start each agent whose `stop --until` is over, and plan to come back for the next."""
        runners = [runner for runner in self._agents.by_name.values() if not runner.state.orders.removed]
        for runner in runners:
            if (runner.state.orders.resume_at or float("inf")) <= self._clock.wall():
                await runner.tell(Start())
        coming = filter(None, (runner.state.orders.resume_at for runner in runners))
        self._scheduler.at(min(coming, default=None), "start an agent again", self._end_pauses)
