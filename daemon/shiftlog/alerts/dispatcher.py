"""Sends the incidents' alerts to each channel, in order. Nothing else waits for a channel.

In quiet hours a notice is held back, so that it does not stand in the way of an urgent alert. A channel that
is down keeps its alerts for as long as it takes. One that it refuses is shortened, and is given up once a
later one has gone through.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from shiftlog.alerts import channels
from shiftlog.alerts.channels import Channel
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.incidents.incident import TRAITS
from shiftlog.incidents.kinds import Severity
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.system.threads import in_thread, is_set_within
from shiftlog.times.clock import Clock

RETRY_PAUSES = (2.0, 10.0, 30.0, 120.0, 600.0)  # the last repeats
FAILING_AFTER = 3  # tries
STOP_PATIENCE = 5.0  # for an alert that is on its way. A service manager kills a daemon that lingers

log = structlog.get_logger("shiftlog")


class AlertDispatcher:
    def __init__(
        self, config: Callable[[], Config], journal: Journal, clock: Clock, changed: Callable[[], None]
    ) -> None:
        self._clock = clock
        self._config = config
        self._journal = journal
        self._changed = changed
        self._lines: dict[str, _ChannelLine] = {}

    async def set_channels(self, phone: Channel | None) -> None:
        """Start and stop sending to match the config and the phone."""
        wanted = {channel.key: channel for channel in channels.of(self._config(), phone)}
        try:
            turns = await in_thread(partial(self._journal.channels.keep_only, list(wanted)))
        except ShiftlogError:  # the journal cannot be written, which is itself worth an alert
            turns = await in_thread(partial(self._journal.channels.cursors, list(wanted)))
        for key in self._lines.keys() - wanted.keys():
            self._lines.pop(key).task.cancel()
        for key, line in self._lines.items():
            line.channel = wanted[key]  # its kinds may have changed
        for key in wanted.keys() - self._lines.keys():
            self._lines[key] = _ChannelLine(
                wanted[key], turns[key], self._config, self._journal, self._clock, self._changed
            )

    def look_for_news(self) -> None:
        for line in self._lines.values():
            line.news.set()

    def send_unrecorded(self, alert: Alert) -> None:
        """Queue an alert that the journal could not take. It goes after the alerts up to `alert.turn`."""
        for line in self._lines.values():
            line.unrecorded.append(alert)
        self.look_for_news()

    def failures(self) -> list[str]:
        return [line.failure for line in self._lines.values() if line.failure]

    async def stop(self) -> None:
        """Let the alerts that are on their way arrive, since the next daemon would send them again."""
        await asyncio.gather(*(line.stop() for line in self._lines.values()))


class _ChannelLine:
    def __init__(
        self,
        channel: Channel,
        turn: int,
        config: Callable[[], Config],
        journal: Journal,
        clock: Clock,
        changed: Callable[[], None],
    ) -> None:
        self._clock = clock
        self.news = asyncio.Event()
        self.unrecorded: deque[Alert] = deque()
        self.failure: str | None = None
        self.channel, self._turn = channel, turn
        self._config, self._journal, self._changed = config, journal, changed
        self._stopping = asyncio.Event()
        self._sent_early = 0  # the turn of an alert that went ahead of one that was refused
        self.task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._stopping.set()
        self.news.set()
        await asyncio.wait([self.task], timeout=STOP_PATIENCE)
        self.task.cancel()

    async def _run(self) -> None:
        while not self._stopping.is_set():
            self.news.clear()
            try:
                if not await self._send_next():
                    await self.news.wait()
            except Exception as error:
                is_a_bug = not isinstance(error, OSError | ShiftlogError)
                log.warning("cannot follow the alerts", why=cause(error), exc_info=is_a_bug)
                await is_set_within(self.news, RETRY_PAUSES[1])

    async def _send_next(self) -> bool:
        """Deal with the next alert, and return whether there was one."""
        alert = await in_thread(self._next_alert)
        if self.unrecorded and (alert is None or alert.turn > self.unrecorded[0].turn):
            if self.channel.takes((alert := self.unrecorded.popleft()).incident):
                await self._send(alert)
            return True
        if alert is None:
            return False
        is_held = await self._send(alert) if await in_thread(partial(self._is_wanted, alert)) else None
        self._turn = max(self._turn, alert.turn)
        await in_thread(partial(self._journal.channels.record, self.channel.key, alert.turn, is_held=is_held))
        return True

    def _next_alert(self) -> Alert | None:
        """The next alert to send.

        New ones precede held ones, so that an incident's clearing is known in time.
        """
        incidents, records = self._journal.incidents, self._journal.channels
        if (alert := incidents.next_alert(self._turn)) or self._is_quiet():
            return alert
        while (turn := records.first_held(self.channel.key)) is not None:
            if (alert := incidents.next_alert(turn - 1)) and alert.turn == turn:
                return alert
            records.record(self.channel.key, turn, is_held=None)  # it has been pruned
        return None

    def _is_wanted(self, alert: Alert) -> bool:
        incident, is_held = (
            alert.incident,
            self._journal.channels.is_held(self.channel.key, alert.opening_turn),
        )
        if not self.channel.takes(incident):
            return False
        if alert.all_clear is None:
            return not (is_held and alert.is_over) or TRAITS[incident.kind].is_news
        if (all_clears := self._config().alerts.all_clears) == "urgent":
            was_sent = is_held is False or alert.opening_turn < 0
            return was_sent and incident.severity is Severity.URGENT
        return all_clears == "all" and not is_held

    def _is_quiet(self) -> bool:
        config = self._config()
        return config.alerts.quiet_hours is not None and config.alerts.quiet_hours.cover(
            self._clock.wall(), config.zone
        )

    async def _send(self, alert: Alert) -> bool | None:
        """Send an alert, with retries.

        Returns whether it must wait out quiet hours, or None if it was given up.
        """
        tries, tried_ahead = 0, 0
        while self._may_go(alert):
            tries += 1
            if alert.turn == self._sent_early != 0 or not (
                why := await self._try(alert, may_shorten=tries > 1)
            ):
                self._set_failure(None)
                return False
            log.warning("an alert was not delivered", channel=self.channel.name, why=why, tries=tries)
            if self._sent_early > alert.turn and tries > 1:  # so the channel works
                log.warning("an alert was given up", channel=self.channel.name, id=alert.incident.id)
                return None
            if tries >= FAILING_AFTER:
                self._set_failure(f"Alerts are not getting through by {self.channel.name}: {why}.")
            until = self._clock.awake() + RETRY_PAUSES[min(tries, len(RETRY_PAUSES)) - 1]
            while (left := until - self._clock.awake()) > 0:
                later = await in_thread(partial(self._after, alert, tried_ahead)) if tries > 1 else None
                if later and not await self._try(later, may_shorten=False):
                    self._sent_early = later.turn
                    break
                tried_ahead = later.turn if later else tried_ahead
                if await is_set_within(self._stopping, min(left, RETRY_PAUSES[0])):
                    raise asyncio.CancelledError  # the next daemon tries again
        return True

    async def _try(self, alert: Alert, *, may_shorten: bool) -> str | None:
        """Send an alert once, and return why that failed, if it did."""
        send = partial(channels.send, self._config(), self.channel, alert)
        try:
            await in_thread(send)
        except ShiftlogError as error:
            if may_shorten and len(alert.all_clear or alert.incident.message) > channels.SHORT:
                with suppress(ShiftlogError):
                    await in_thread(partial(send, is_short=True))
                    return None
            return str(error)
        return None

    def _after(self, alert: Alert, tried: int) -> Alert | None:
        """The next alert of another incident that could go now, and has not been tried ahead of its turn."""
        later = self._journal.incidents.next_alert(max(alert.turn, tried, self._turn))
        while later and not (later.all_clear is None and self._is_wanted(later) and self._may_go(later)):
            later = self._journal.incidents.next_alert(later.turn)
        return later

    def _may_go(self, alert: Alert) -> bool:
        return alert.incident.severity is Severity.URGENT or not self._is_quiet()

    def _set_failure(self, failure: str | None) -> None:
        if failure != self.failure:
            self.failure = failure
            self._changed()
