"""Leaves nothing of a shift behind: not its processes, and then not its holder."""

import json
import signal
from contextlib import suppress

import psutil

from shiftlog import clock, files
from shiftlog.home import Home
from shiftlog.terminal import processes
from shiftlog.terminal.client import HOLDER_MODULE, Holding


def marker(home: Home, agent: str, shift: int) -> dict[str, str]:
    return {"SHIFTLOG_HOME": str(home.root), "SHIFTLOG_AGENT": agent, "SHIFTLOG_SHIFT": str(shift)}


class Trail:
    """What is known of a shift's processes, in a file, so that it outlives both holder and daemon."""

    def __init__(self, holding: Holding, shift: int) -> None:
        self._path = holding.lock.with_name("processes.json")
        self._owner = [clock.boot_id(), shift]
        self.remembered: processes.Remembered = {}
        self.ended: list[str] = []
        with suppress(OSError, ValueError, KeyError):
            stored = json.loads(self._path.read_bytes())
            if stored["owner"] == self._owner:
                self.remembered = {int(pid): born for pid, born in stored["remembered"].items()}
                self.ended = stored["ended"]

    def save(self) -> None:
        with suppress(OSError):  # a full disk must not stop a sweep
            stored = {"owner": self._owner, "remembered": self.remembered, "ended": self.ended}
            files.write(self._path, json.dumps(stored))


def sweep(holding: Holding, shift: int, keep: tuple[str, ...], grace: float) -> tuple[str, ...] | None:
    """The commands that were ended, or None if something is still there."""
    trail = Trail(holding, shift)
    earlier = trail.ended

    def note_down(names: list[str]) -> None:
        trail.ended = earlier + [name for name in names if name not in earlier]
        trail.save()

    try:
        status = holding.status()
    except OSError:
        kill_holder(holding)
        status = None
    if status and status.exit is None:  # a launch that was called off
        holding.ask("signal", shift=status.shift, kill=True)
    # A subreaper's descendants are the whole shift. Without one, every other clue is needed.
    certain = status is not None and status.subreaper
    if not certain or (holding.ask("orphans") or {"any": True})["any"]:
        clues = processes.Clues(
            holder=status.holder if status else None,
            marker=None if certain and holding.exists() else marker(holding.home, holding.agent, shift),
            remembered=trail.remembered,
            keep=keep,
        )
        if not processes.end_all(clues, grace, note_down):
            return None
    return tuple(trail.ended) if holding.release() else None


def kill_holder(holding: Holding) -> None:
    """For a holder that has the lock and does not answer."""
    with suppress(psutil.Error):
        if pid := files.claimant(holding.lock):
            holder = psutil.Process(pid)
            if holder.cmdline()[-3:] == [HOLDER_MODULE, str(holding.home.root), holding.agent]:
                holder.send_signal(signal.SIGKILL)
