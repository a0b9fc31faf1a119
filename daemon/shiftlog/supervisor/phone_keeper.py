"""Keeps a line open for whichever phone is paired, and makes that phone an alert channel."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from shiftlog.alerts.channels import Channel
from shiftlog.config import pairing as pairings
from shiftlog.config.pairing import Pairing
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.phone import calls
from shiftlog.phone.line import Line
from shiftlog.phone.outbox import Outbox
from shiftlog.phone.service import connect
from shiftlog.system.threads import in_thread
from shiftlog.times.clock import Clock

STOP_PATIENCE = 4.0  # for a message that is on its way, which the next daemon would send again
_UNFINISHED = "The phone is not paired: the code was not sent in time. Run `shiftlog pair` again."


class PhoneKeeper:
    def __init__(
        self,
        config: Callable[[], Config],
        journal: Journal,
        clock: Clock,
        notify: Callable[[str | None], None],
        changed: Callable[[], None],
    ) -> None:
        """`notify` is for the event loop, and any thread may call `changed`."""
        self._config, self._journal, self._clock = config, journal, clock
        self._notify, self._changed = notify, changed
        self._news, self._following = asyncio.Event(), asyncio.Lock()
        self._pairing: Pairing | None = None
        self._unreadable: str | None = None  # why the pairing is
        self._without_line: str | None = None  # the failure, until there is a line to ask
        self._line: Line | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def channel(self) -> Channel | None:
        if self._pairing or self._unreadable:
            return Channel("phone", post=self._post, pairing=self._pairing)
        return None

    def failure(self) -> str | None:
        pairing = self._pairing
        if pairing and not (pairing.is_complete or pairing.takes_code(self._clock.wall())):
            return _UNFINISHED
        return self._unreadable or (self._line.failure if self._line else self._without_line)

    def look_for_news(self) -> None:
        self._news.set()

    async def follow(self) -> bool:
        """Bring the line in step with the pairing's file. Returns whether the channel has changed."""
        async with self._following:
            before, old = self.channel, self._pairing
            try:
                new, self._unreadable = await in_thread(partial(pairings.read, self._config().home)), None
            except ShiftlogError as error:
                new, self._unreadable = None, f"The phone is not working: {error}"
            if (new and new.id) != (old and old.id):
                left = await in_thread(self._open_incident) if new else None
                await self.stop()
                self._line, self._without_line = None, left
                self._task = asyncio.create_task(self._run(new)) if new else None
            self._pairing = new
            return self.channel != before

    async def stop(self) -> None:
        if self._line:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._line.sending.acquire(), STOP_PATIENCE)
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task], timeout=1)

    def _open_incident(self) -> str | None:
        found = (one for one in self._journal.incidents.all_open() if one.kind is IncidentKind.PHONE_FAILING)
        return next((one.text for one in found), None)

    def _post(self, alert: Alert) -> None:
        """Hand the phone an alert. One that the journal cannot hold goes straight out. This blocks."""
        if alert.incident.id is not None:
            with suppress(JournalError):
                Outbox(self._config, self._journal, self._clock).post_alert(alert)
                self._changed()
                return
        calls.send_alert(self._pairing, alert)

    async def _run(self, pairing: Pairing) -> None:
        try:
            service = await in_thread(partial(connect, pairing))
        except Exception as error:
            self._without_line = f"The phone is not working: its library did not load: {cause(error)}"
            self._changed()
            return
        self._line = line = Line(
            pairing, service, self._config, self._journal, self._clock, self._notify, self._without_line
        )
        try:
            await asyncio.gather(self._keep_listening(line), self._keep_speaking(line))
        finally:
            await service.close()

    async def _keep_listening(self, line: Line) -> None:
        while True:
            await asyncio.sleep(await line.listen())

    async def _keep_speaking(self, line: Line) -> None:
        while True:
            self._news.clear()
            pause = await line.speak()
            await (self._news.wait() if pause is None else asyncio.sleep(pause))
