"""Carries alerts from the journal to each channel. Nothing else waits for a channel."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial

import structlog

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.journal.store import Journal
from shiftlog.service import channels
from shiftlog.service.channels import Notice
from shiftlog.shift.effects import Alert
from shiftlog.supervisor.threads import in_thread

RETRY_AFTER = (30, 120, 600, 3600)

log = structlog.get_logger("shiftlog")


class AlertSender:
    def __init__(self, config: Callable[[], Config], journal: Journal) -> None:
        self._config = config
        self._journal = journal
        self._taken = int(journal.setting("alerts-sent") or 0)
        self._turns: dict[str, asyncio.Lock] = {}  # keeps each channel in order
        self._in_flight: dict[int, bool] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._troubles: set[str] = set()

    def collect(self) -> None:
        """Set off whatever is new in the journal."""
        with suppress(ShiftlogError):
            for number, at, agent, kind, message, cleared in self._journal.alerts_after(self._taken):
                self._taken, self._in_flight[number] = number, True
                self._spawn(self._carry(Notice(at, agent, kind, message, bool(cleared)), number))

    def announce(self, alert: Alert) -> None:
        """An alert about shiftlog itself. It goes out even if the journal cannot take it."""
        try:
            self._journal.add_alert(None, alert, time.time())
        except ShiftlogError:
            self._spawn(
                self._carry(Notice(time.time(), None, alert.kind, alert.message, alert.cleared), None)
            )
        self.collect()

    def trouble(self, kind: str, message: str) -> None:
        if kind not in self._troubles:
            self._troubles.add(kind)
            self.announce(Alert(kind, message))

    def clear(self, kind: str, message: str) -> None:
        if kind in self._troubles:
            self._troubles.remove(kind)
            self.announce(Alert(kind, message, cleared=True))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _carry(self, notice: Notice, number: int | None) -> None:
        await asyncio.gather(
            *(self._try(name, notice, RETRY_AFTER) for name in channels.names(self._config()))
        )
        if number is not None:  # whatever a killed daemon had not tried, the next one sends
            del self._in_flight[number]
            with suppress(ShiftlogError):
                self._journal.set_setting(
                    "alerts-sent", str(min(self._in_flight, default=self._taken + 1) - 1)
                )

    async def _try(self, channel: str, notice: Notice, pauses: tuple[int, ...]) -> None:
        try:
            async with self._turns.setdefault(channel, asyncio.Lock()):
                await in_thread(partial(channels.send, self._config(), channel, notice))
        except ShiftlogError as error:
            log.warning("an alert was not delivered", channel=channel, why=str(error), tries_left=len(pauses))
            if pauses:
                again = partial(self._try, channel, notice, pauses[1:])
                asyncio.get_running_loop().call_later(pauses[0], lambda: self._spawn(again()))
