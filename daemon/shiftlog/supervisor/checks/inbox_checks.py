"""Reads the board and the agendas into the inboxes, and applies the limits on wakes and tokens."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.journal.store import Journal
from shiftlog.supervisor.checks import agenda_watch, board_watch, budgets
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.system.threads import Lane, in_thread
from shiftlog.times.clock import Clock

BOARD_LIMIT = 60.0  # it may be on a disk that has hung


class InboxChecks:
    def __init__(
        self,
        config: Callable[[], Config],
        notes: Callable[[], Mapping[str, Path]],
        journal: Journal,
        scheduler: Scheduler,
        clock: Clock,
        notify: Callable[[str | None], None],
    ) -> None:
        """`notify` is told of each agent whose inbox or incidents have changed."""
        self.reading = asyncio.Lock()  # while it is held, no post is acted on
        self._config, self._journal, self._scheduler, self._notify = config, journal, scheduler, notify
        self._clock = clock
        self._board, self._board_lane = board_watch.BoardWatch(journal), Lane()
        self._agendas, self._notes = agenda_watch.AgendaWatch(journal), notes
        self._has_news = False
        self._counting = asyncio.Lock()

    def start(self) -> None:
        self._scheduler.every(board_watch.LOOK_EVERY, "read the board", self._read_board)
        self._scheduler.every(agenda_watch.LOOK_EVERY, "read every agenda", self._read_every_agenda)
        self._scheduler.every(budgets.LOOK_EVERY, "count the day's tokens", self.check_budgets)

    def look_at(self, agents: Iterable[str]) -> None:
        """Look soon at the board, and at the agendas of these agents."""
        self._has_news = True
        self._agendas.suspect(agents)
        self._scheduler.at(self._clock.wall(), "read the board's news", self._read_board)

    async def check_budgets(self) -> None:
        async with self._counting:
            for name in await in_thread(
                partial(budgets.check, self._config(), self._journal, self._clock.wall())
            ):
                self._notify(name)

    async def _read_every_agenda(self) -> None:
        self._agendas.suspect(self._config().agents)
        await self._read_board()

    async def _read_board(self) -> None:
        while True:
            if self._has_news:
                await self.check_budgets()
            self._has_news = False
            async with self.reading:
                look = partial(self._look, self._config(), self._notes(), self._clock.wall())
                for name in await self._board_lane.run(look, BOARD_LIMIT):
                    self._notify(name)
            if (moment := self._agendas.next_moment) < self._clock.wall() + board_watch.LOOK_EVERY:
                self._scheduler.at(moment, "read the agendas", self._read_board)
            if not self._has_news:
                return

    def _look(self, config: Config, notes: Mapping[str, Path], now: float) -> set[str | None]:
        changed = self._board.look(config, now)
        return changed | self._agendas.look(config, notes, changed, now)
