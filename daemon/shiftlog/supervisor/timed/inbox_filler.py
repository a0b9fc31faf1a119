"""Fills the agents' inboxes with their jobs and posts, and applies the limits on those."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import partial

from shiftlog.config.schema import Config
from shiftlog.journal.store import Journal
from shiftlog.supervisor.checks import board_watch, budgets
from shiftlog.supervisor.timed import jobs
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.system.threads import Lane, in_thread

BOARD_LIMIT = 60.0  # it may be on a disk that has hung


class InboxFiller:
    def __init__(
        self,
        config: Callable[[], Config],
        journal: Journal,
        scheduler: Scheduler,
        notify: Callable[[str | None], None],
    ) -> None:
        """`notify` is told of each agent whose inbox or incidents have changed."""
        self._config, self._journal, self._scheduler, self._notify = config, journal, scheduler, notify
        self._board, self._board_lane = board_watch.BoardWatch(journal), Lane()
        self._board_has_news = False
        self._reviewed_at = float("inf")
        self._timed: set[str] = set()  # what the scheduler has been given
        self._planning, self._reading = asyncio.Lock(), asyncio.Lock()

    def start(self) -> None:
        self._scheduler.every(jobs.REVIEW_EVERY, "plan the jobs", self.plan_jobs)
        self._scheduler.every(board_watch.LOOK_EVERY, "read the board", self._read_board)
        self._scheduler.every(budgets.LOOK_EVERY, "count the day's tokens", self.check_budgets)

    def board_changed(self) -> None:
        self._board_has_news = True
        self._scheduler.at(time.time(), "read the board's news", self._read_board)

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """While an agent is renamed, its jobs and posts must not be taken for those of one that has left."""
        async with self._planning, self._reading:
            yield

    async def check_budgets(self) -> None:
        self._tell(
            await in_thread(partial(budgets.bring_in_step, self._config(), self._journal, time.time()))
        )

    async def plan_jobs(self) -> None:
        """Give the scheduler each job's next slot. A slow `only_if` then delays no other job."""
        async with self._planning:
            now, timed = time.time(), set()
            plan = partial(
                jobs.plan, self._config(), self._journal, now, clock_was_set_back=now < self._reviewed_at
            )
            for planned in await in_thread(plan):
                timed.add(doing := f'run {planned.agent.name}\'s job "{planned.job.name}"')
                self._scheduler.at(planned.row.next_slot, doing, partial(self._serve, planned))
            for doing in self._timed - timed:
                self._scheduler.cancel(doing)
            self._timed, self._reviewed_at = timed, now

    async def _serve(self, planned: jobs.PlannedJob) -> None:
        await self.check_budgets()
        await in_thread(partial(jobs.serve, self._config(), self._journal, planned, time.time()))
        self._tell([planned.agent.name])
        await self.plan_jobs()

    async def _read_board(self) -> None:
        while True:
            if self._board_has_news:
                await self.check_budgets()
            self._board_has_news = False
            async with self._reading:
                self._tell(await self._board_lane.run(partial(self._board.look, self._config()), BOARD_LIMIT))
            if not self._board_has_news:
                return

    def _tell(self, names: Iterable[str | None]) -> None:
        for name in names:
            self._notify(name)
