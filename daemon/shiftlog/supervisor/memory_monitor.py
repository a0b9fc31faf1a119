"""A regular round of the process table: what belongs to each shift, and how much memory it takes."""

import time
from collections.abc import Mapping
from functools import partial

from shiftlog.journal.store import Journal
from shiftlog.platform import host
from shiftlog.shift.events import Outgrown
from shiftlog.shift.model import ENDING, WITH_CHAT, Reason
from shiftlog.supervisor.runner import Runner
from shiftlog.supervisor.threads import in_thread
from shiftlog.terminal import sweep
from shiftlog.terminal.client import HolderStatus
from shiftlog.terminal.processes import ProcessTable

PAUSE = 5.0
SLOW_ROUND = 60.0  # enough on Linux, where holders miss no process, unless memory is capped


class MemoryMonitor:
    def __init__(self, runners: Mapping[str, Runner], journal: Journal) -> None:
        self._runners = runners
        self._journal = journal
        self._last_round = float("-inf")
        self._measured: set[tuple[str, int]] = set()

    async def measure(self) -> None:
        chats = [
            (runner, snapshot.status)
            for runner in self._runners.values()
            if runner.state.phase in WITH_CHAT and runner.state.phase not in ENDING
            if (snapshot := runner.worker.snapshot) and snapshot.status.shift == runner.state.shift
        ]
        shifts = {(runner.name, status.shift) for runner, status in chats}
        urgent = not host.ADOPTS_ORPHANS or any(runner.worker.agent.max_memory for runner, _ in chats)
        fresh = not shifts <= self._measured
        if not chats or not (urgent or fresh or time.monotonic() - self._last_round >= SLOW_ROUND):
            return
        self._last_round, self._measured = time.monotonic(), shifts
        for (runner, status), used in zip(chats, await in_thread(partial(self._measure, chats)), strict=True):
            if used > (runner.worker.agent.max_memory or used):
                runner.dispatch(Outgrown(status.shift, Reason.MEMORY))

    def _measure(self, chats: list[tuple[Runner, HolderStatus]]) -> list[int]:
        table = ProcessTable()
        used = [
            table.memory(
                sweep.remember(runner.worker.holder, status, runner.worker.agent.keep_processes, table)
            )
            for runner, status in chats
        ]
        with self._journal.db.transaction():
            for (runner, _), amount in zip(chats, used, strict=True):
                self._journal.set_memory(runner.name, amount)
        return used
