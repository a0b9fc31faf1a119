"""Leaves nothing of a shift behind: not its processes, and then not its holder."""

import json
import signal
from contextlib import suppress

import psutil

from shiftlog.home import Home
from shiftlog.masking.masker import mask
from shiftlog.platform import host
from shiftlog.system import files, locks
from shiftlog.terminal import HOLDER_MODULE, processes
from shiftlog.terminal.client import HolderClient, HolderStatus
from shiftlog.text.formatting import one_line

NAMED_LIMIT = 50


def marker(home: Home, agent: str, shift: int) -> dict[str, str]:
    return {"SHIFTLOG_HOME": str(home.root), "SHIFTLOG_AGENT": agent, "SHIFTLOG_SHIFT": str(shift)}


class ProcessRecord:
    """What is known of a shift's processes, in a file, so that it outlives both holder and daemon."""

    def __init__(self, holder: HolderClient, shift: int) -> None:
        self._path = holder.lock.with_name("processes.json")
        self._owner = [host.boot_id(), shift]
        self.remembered: processes.Remembered = {}
        self.ended: list[str] = []
        with suppress(OSError, ValueError, KeyError):
            stored = json.loads(self._path.read_bytes())
            if stored["owner"] == self._owner:
                self.remembered = {int(pid): born for pid, born in stored["remembered"].items()}
                self.ended = stored["ended"]

    def add_ended(self, found: list[psutil.Process]) -> None:
        names = (one_line(mask(processes.command_of(process)), 1000) for process in found)
        self.ended = list(dict.fromkeys([*self.ended, *names]))[:NAMED_LIMIT]
        self.save()

    def save(self) -> None:
        with suppress(OSError):  # a full disk must not stop a sweep
            stored = {"owner": self._owner, "remembered": self.remembered, "ended": self.ended}
            files.write(self._path, json.dumps(stored))


def remember(
    holder: HolderClient, status: HolderStatus, keep: tuple[str, ...], table: processes.ProcessTable
) -> set[int]:
    """Note the shift's processes while they can still be traced to it, and return them."""
    record = ProcessRecord(holder, status.shift)
    members = table.members(processes.ShiftTraces(status.holder, None, record.remembered, keep))
    if (births := table.births(members)) != record.remembered:
        record.remembered = births
        record.save()
    return members


def record_processes(holder: HolderClient, status: HolderStatus, keep: tuple[str, ...]) -> None:
    """Record the shift's processes just before the chat closes, or jobs that end with it would be missed."""
    table = processes.ProcessTable(under=status.holder if status.subreaper else None)
    if others := remember(holder, status, keep, table) - {status.pid}:
        ProcessRecord(holder, status.shift).add_ended([table.processes[pid] for pid in sorted(others)])


def sweep(holder: HolderClient, shift: int, keep: tuple[str, ...], grace: float) -> tuple[str, ...] | None:
    """End what is left of a shift. Returns the commands that were ended, or None if something remains."""
    record = ProcessRecord(holder, shift)
    try:
        status = holder.status()
    except OSError:
        kill_holder(holder)
        status = None
    if status and status.exit is None:  # it was not closed, or that did not work
        holder.ask("signal", shift=status.shift, kill=True)
    # A subreaper's descendants are the whole shift. Without one, every other clue is needed.
    certain = status is not None and status.subreaper
    if not certain or (holder.ask("orphans") or {"any": True})["any"]:
        traces = processes.ShiftTraces(
            holder=status.holder if status else None,
            marker=None if certain and holder.exists() else marker(holder.home, holder.agent, shift),
            remembered=record.remembered,
            keep=keep,
        )
        if not processes.end_all(traces, grace, record.add_ended):
            return None
    return tuple(record.ended) if holder.release() else None


def kill_holder(holder: HolderClient) -> None:
    """Kill a holder that has the lock and does not answer."""
    with suppress(psutil.Error):
        if pid := locks.claimant(holder.lock):
            process = psutil.Process(pid)
            if process.cmdline()[-3:] == [HOLDER_MODULE, str(holder.home.root), holder.agent]:
                process.send_signal(signal.SIGKILL)
