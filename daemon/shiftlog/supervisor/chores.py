"""What the daemon does by the clock, apart from handovers: heartbeat, digest, metrics and pruning."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from shiftlog import files
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal import retention
from shiftlog.journal.store import Journal
from shiftlog.report import audit, overview
from shiftlog.service import channels
from shiftlog.shift.effects import Alert
from shiftlog.supervisor import slots
from shiftlog.supervisor.alerts import AlertSender
from shiftlog.supervisor.threads import in_thread

log = structlog.get_logger("shiftlog")


async def every(pause: Callable[[], float], chore: Callable[[], Awaitable[None]]) -> None:
    """In awake time: APScheduler's own intervals stall when the clock is set back."""
    failure = ""
    while True:
        began = time.monotonic()
        try:
            await chore()
            failure = ""
        except Exception as error:
            if failure != cause(error):
                expected = isinstance(error, OSError | ShiftlogError)
                log.warning(f"{chore.__name__} failed", why=cause(error), exc_info=not expected)
            failure = cause(error)
        while (left := began + pause() - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 20))  # a reload may shorten the pause


class Chores:
    def __init__(self, config: Callable[[], Config], journal: Journal, alert_sender: AlertSender) -> None:
        self._config = config
        self._journal = journal
        self._alert_sender = alert_sender

    async def heartbeat(self) -> None:
        if self._config().alerts.heartbeat_url:
            await in_thread(partial(channels.beat, self._config()))

    async def metrics(self) -> None:
        if path := self._config().metrics_file:
            from shiftlog.report.metrics import render  # few daemons need its library

            await in_thread(lambda: files.write(path, render(self._config()), 0o644))

    async def pruning(self) -> None:
        await in_thread(partial(retention.prune, self._journal.db, time.time() - self._config().keep_history))

    async def digest(self) -> None:
        config, now = self._config(), time.time()
        if not config.alerts.digest_at:
            return
        last = self._journal.setting("digest-sent")
        if last is None or float(last) > now:
            self._journal.set_setting("digest-sent", str(now))
        elif next(slots.following(config.alerts.digest_at, config.zone, float(last))) <= now:
            message = await in_thread(partial(_digest, config, min(float(last), now - 86400)))
            self._journal.set_setting("digest-sent", str(now))
            self._alert_sender.announce(Alert("digest", message))


def _digest(config: Config, since: float) -> str:
    rows, missed = overview.audit(config, None, since)
    problems = [problem for agent in overview.status(config, None).agents for problem in agent.problems]
    return "\n".join(
        [*audit.sentences(audit.summary(rows), len(missed)), *(problems or ["Nothing needs a person."])]
    )
