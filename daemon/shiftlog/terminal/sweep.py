"""Leaves nothing of a shift behind: not its processes, and then not its holder."""

import json
import signal
from collections.abc import Callable
from contextlib import suppress

import psutil

from shiftlog import clock, files, locks
from shiftlog.home import Home
from shiftlog.terminal import processes
from shiftlog.terminal.client import HOLDER_MODULE, Holding, Status
from shiftlog.text import one_line

NAMED_LIMIT = 50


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

    def note_down(self, found: list[psutil.Process], redact: Callable[[str], str]) -> None:
        names = (one_line(redact(processes.command_of(process)), 120) for process in found)
        self.ended = list(dict.fromkeys([*self.ended, *names]))[:NAMED_LIMIT]
        self.save()

    def save(self) -> None:
        with suppress(OSError):  # a full disk must not stop a sweep
            stored = {"owner": self._owner, "remembered": self.remembered, "ended": self.ended}
            files.write(self._path, json.dumps(stored))


def remember(holding: Holding, status: Status, keep: tuple[str, ...], census: processes.Census) -> set[int]:
    """Note the shift's processes while they can still be traced to it, and return them."""
    trail = Trail(holding, status.shift)
    members = census.members(processes.Clues(status.holder, None, trail.remembered, keep))
    if (births := census.births(members)) != trail.remembered:
        trail.remembered = births
        trail.save()
    return members


def take_roll(holding: Holding, status: Status, keep: tuple[str, ...], redact: Callable[[str], str]) -> None:
    """Just before the chat is closed. Jobs that end with it would otherwise go unnamed, or untraced."""
    census = processes.Census(under=status.holder if status.subreaper else None)
    if others := remember(holding, status, keep, census) - {status.pid}:
        Trail(holding, status.shift).note_down([census.processes[pid] for pid in sorted(others)], redact)


def sweep(
    holding: Holding, shift: int, keep: tuple[str, ...], grace: float, redact: Callable[[str], str] = str
) -> tuple[str, ...] | None:
    """The commands that were ended, or None if something is still there."""
    trail = Trail(holding, shift)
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
        if not processes.end_all(clues, grace, lambda found: trail.note_down(found, redact)):
            return None
    return tuple(trail.ended) if holding.release() else None


def kill_holder(holding: Holding) -> None:
    """For a holder that has the lock and does not answer."""
    with suppress(psutil.Error):
        if pid := locks.claimant(holding.lock):
            holder = psutil.Process(pid)
            if holder.cmdline()[-3:] == [HOLDER_MODULE, str(holding.home.root), holding.agent]:
                holder.send_signal(signal.SIGKILL)
