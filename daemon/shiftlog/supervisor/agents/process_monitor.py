"""A regular round of the chats' processes: are they running, which belong to each shift, and how big?"""

from collections.abc import Mapping
from functools import partial

from shiftlog.journal.store import Journal
from shiftlog.platform import host
from shiftlog.shift.events import HandoverNeeded
from shiftlog.shift.model import WATCHED, Reason
from shiftlog.supervisor.agents.runner import Runner
from shiftlog.system.threads import in_thread
from shiftlog.terminal import sweep
from shiftlog.terminal.client import HolderStatus
from shiftlog.terminal.processes import ProcessTable
from shiftlog.times.clock import Clock

# Where holders adopt no orphans, only a round can tell whose a process was, so every round lists them all.
ROUND_EVERY = 15.0 if host.ADOPTS_ORPHANS else 5.0
FULL_ROUND_EVERY = 60.0  # while any chat prints
QUIET_FULL_ROUND_EVERY = 300.0

Chats = list[tuple[Runner, HolderStatus]]


class ProcessMonitor:
    def __init__(self, runners: Mapping[str, Runner], journal: Journal, clock: Clock) -> None:
        self._clock = clock
        self._runners = runners
        self._journal = journal
        self._last_full_round = float("-inf")
        self._measured: dict[tuple[str, int], int] = {}  # how much each shift had printed by then

    async def go_round(self) -> None:
        chats = [
            (runner, snapshot.status)
            for runner in self._runners.values()
            if runner.state.phase in WATCHED and (snapshot := runner.crew.chat.snapshot)
        ]
        if not chats:
            return
        for runner in await in_thread(partial(_not_running, chats)):
            runner.look_in(0)  # which wakes what is suspended. That makes no sound, so nothing else would.
        shifts = {(runner.name, status.shift): status.end for runner, status in chats}
        pause = QUIET_FULL_ROUND_EVERY if shifts == self._measured else FULL_ROUND_EVERY
        is_capped = any(runner.shift.configured.max_memory for runner, _ in chats)
        is_time = self._clock.awake() - self._last_full_round >= pause
        if is_capped or is_time or not host.ADOPTS_ORPHANS or shifts.keys() - self._measured.keys():
            self._last_full_round, self._measured = self._clock.awake(), shifts
            for (runner, status), used in zip(
                chats, await in_thread(partial(self._measure, chats)), strict=True
            ):
                if used > (runner.shift.configured.max_memory or used):
                    runner.tell_soon(HandoverNeeded(status.shift, Reason.MEMORY))

    def _measure(self, chats: Chats) -> list[int]:
        table, used = ProcessTable(), []
        for runner, status in chats:
            members = sweep.remember(runner.holder, status, runner.shift.configured.keep_processes, table)
            used.append(table.memory(members))
        with self._journal.db.transaction():
            for (runner, _), amount in zip(chats, used, strict=True):
                self._journal.set_memory(runner.name, amount)
        return used


def _not_running(chats: Chats) -> list[Runner]:
    return [
        runner
        for runner, status in chats
        if host.condition(status.pid) != "running" or host.condition(status.holder) != "running"
    ]
