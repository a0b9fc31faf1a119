"""Sends the journal's alerts on, in order."""

import asyncio
import json
import subprocess
from collections.abc import Callable
from functools import partial

import structlog

from shiftlog import clock
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.store import Journal, StoredAlert
from shiftlog.supervisor.threads import in_thread

log = structlog.get_logger("shiftlog")


class Courier:
    def __init__(self, config: Callable[[], Config], journal: Journal) -> None:
        self._config = config
        self._journal = journal
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            for alert in self._journal.alerts_after(int(self._journal.setting("alerts-sent") or 0)):
                try:
                    await in_thread(partial(_send, self._config(), alert))
                except (OSError, subprocess.SubprocessError, ShiftlogError) as error:
                    log.warning("the alert command failed", why=cause(error))
                self._journal.set_setting("alerts-sent", str(alert.id))
            await self._woken.wait()


def _send(config: Config, alert: StoredAlert) -> None:
    if config.alerts.command:
        kind = "cleared" if alert.cleared else alert.kind
        body = {
            "kind": kind,
            "agent": alert.agent,
            "message": alert.message,
            "at": clock.iso(alert.at, config.zone),
        }
        subprocess.run(
            config.alerts.command, input=json.dumps(body).encode() + b"\n", timeout=config.alerts.timeout
        )
