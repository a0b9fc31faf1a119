"""Sends the incidents' alerts to each channel, in order. Nothing else waits for a channel."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import structlog

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.service import channels
from shiftlog.service.channels import Channel
from shiftlog.supervisor.threads import in_thread, is_set_within

RETRY_PAUSES = (2.0, 10.0, 30.0, 120.0, 600.0)  # the last repeats
GIVE_UP_AFTER = 86400.0  # so that one alert which a channel will never take cannot hold up the rest for ever
FAILING_AFTER = 3  # tries

log = structlog.get_logger("shiftlog")


class AlertSender:
    def __init__(self, config: Callable[[], Config], journal: Journal, changed: Callable[[], None]) -> None:
        self._config = config
        self._journal = journal
        self._changed = changed
        self._lines: dict[str, _ChannelLine] = {}

    async def set_channels(self) -> None:
        """Start and stop sending to match the config."""
        wanted = {channel.key: channel for channel in channels.of(self._config())}
        try:
            turns = await in_thread(partial(self._journal.incidents.set_channels, list(wanted)))
        except ShiftlogError:  # the journal cannot be written, which is itself worth an alert
            turns = await in_thread(partial(self._journal.incidents.cursors, list(wanted)))
        for key in self._lines.keys() - wanted.keys():
            self._lines.pop(key).task.cancel()
        for key in wanted.keys() - self._lines.keys():
            self._lines[key] = _ChannelLine(
                wanted[key], turns[key], self._config, self._journal, self._changed
            )

    def look_for_news(self) -> None:
        for line in self._lines.values():
            line.news.set()

    def send_unrecorded(self, alert: Alert) -> None:
        """For an alert that the journal could not take. It goes after those up to `alert.turn`."""
        for line in self._lines.values():
            line.unrecorded.append(alert)
        self.look_for_news()

    def failures(self) -> list[str]:
        return [line.failure for line in self._lines.values() if line.failure]

    def stop(self) -> None:
        for line in self._lines.values():
            line.task.cancel()


class _ChannelLine:
    def __init__(
        self,
        channel: Channel,
        turn: int,
        config: Callable[[], Config],
        journal: Journal,
        changed: Callable[[], None],
    ) -> None:
        self.news = asyncio.Event()
        self.unrecorded: deque[Alert] = deque()
        self.failure: str | None = None
        self._channel, self._turn = channel, turn
        self._config, self._incidents, self._changed = config, journal.incidents, changed
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while True:
            self.news.clear()
            try:
                if not await self._send_next():
                    await self.news.wait()
            except Exception as error:
                is_a_bug = not isinstance(error, OSError | ShiftlogError)
                log.warning("cannot follow the alerts", why=cause(error), exc_info=is_a_bug)
                await is_set_within(self.news, RETRY_PAUSES[1])

    async def _send_next(self) -> bool:
        """Returns whether there was anything to send."""
        alert = await in_thread(partial(self._incidents.next_alert, self._turn))
        if self.unrecorded and (alert is None or alert.turn > self.unrecorded[0].turn):
            await self._send(self.unrecorded.popleft())
        elif alert:
            await self._send(alert)
            self._turn = alert.turn
            await in_thread(partial(self._incidents.move_cursor, self._channel.key, alert.turn))
        else:
            return False
        return True

    async def _send(self, alert: Alert) -> None:
        tries, began = 0, time.monotonic()
        while True:
            try:
                await in_thread(partial(channels.send, self._config(), self._channel, alert))
            except ShiftlogError as error:
                tries += 1
                log.warning(
                    "an alert was not delivered", channel=self._channel.name, why=str(error), tries=tries
                )
                if tries >= FAILING_AFTER:
                    self.failure = f"Alerts are not getting through by {self._channel.name}: {error}."
                    self._changed()
                if time.monotonic() - began > GIVE_UP_AFTER:
                    return
                await asyncio.sleep(RETRY_PAUSES[min(tries, len(RETRY_PAUSES)) - 1])
            else:
                if self.failure:
                    self.failure = None
                    self._changed()
                return
