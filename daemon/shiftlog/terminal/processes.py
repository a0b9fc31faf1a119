"""Finding and ending the processes of one shift, and no others."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from shiftlog.platform import host
from shiftlog.system import cancelling
from shiftlog.terminal import HOLDER_MODULE
from shiftlog.text import patterns

# psutil raises SystemError for some of Apple's own programs.
UNREADABLE = (psutil.Error, OSError, SystemError)
KILL_WAIT = 5.0
INIT = 1  # the pid of init or launchd, and the number of its session

# Threads that read thousands of processes side by side starve each other, and the daemon.
_WHOLE_PASS = threading.Lock()

Remembered = dict[int, float]  # pid: birth


@dataclass(frozen=True)
class ShiftTraces:
    holder: int | None  # a living holder's pid
    marker: Mapping[str, str] | None  # variables that only this shift has; None if the holder is a subreaper
    remembered: Remembered
    keep: Sequence[str] = ()


class ProcessTable:
    """One pass over the process table, which serves any number of agents."""

    def __init__(self, under: int | None = None) -> None:
        """Read the process table. With `under`, only that process's descendants need be in it."""
        self.processes: dict[int, psutil.Process] = {}
        self._children: dict[int, list[int]] = {}
        if family := under and host.family(under):
            self._add(family)
            return
        with _WHOLE_PASS:
            self._add(psutil.pids())

    def _add(self, pids: Iterable[int]) -> None:
        for pid in pids:
            cancelling.check()
            with suppress(*UNREADABLE):
                process = psutil.Process(pid)
                with process.oneshot():
                    if process.status() != psutil.STATUS_ZOMBIE:
                        self._children.setdefault(process.ppid(), []).append(pid)
                        self.processes[pid] = process

    def below(self, roots: Iterable[int]) -> set[int]:
        found: set[int] = set()
        queue = list(roots)
        while queue:
            fresh = set(self._children.get(queue.pop(), ())) - found
            found |= fresh
            queue += fresh
        return found

    def births(self, pids: Iterable[int]) -> Remembered:
        return {pid: born for pid in pids if (born := host.birth(pid)) is not None}

    def memory(self, pids: Iterable[int]) -> int:
        total = 0
        for pid in pids:
            with suppress(*UNREADABLE):
                total += self.processes[pid].memory_info().rss
        return total

    def members(self, traces: ShiftTraces) -> set[int]:
        """The living processes of the shift that `traces` describe."""
        members = {
            pid
            for pid, born in traces.remembered.items()
            if pid in self.processes and host.birth(pid) == born
        }
        if traces.holder:
            members |= self.below([traces.holder])
        if traces.marker:
            marked = {pid for pid, process in self.processes.items() if _has(process, traces.marker)}
            apps = set(filter(host.is_app, marked - members))  # they may hold a person's own work by now
            members |= marked - apps - self.below(apps)
        members = {pid for pid in members if pid > INIT}
        members |= self.below(members)
        if traces.marker:
            members |= self._in_own_sessions(members, traces.remembered)
            members |= self.below(members)
        spared = {
            pid for pid in members if pid == os.getpid() or _is_spared(self.processes[pid], traces.keep)
        }
        return members - spared - self.below(spared)

    def _in_own_sessions(self, members: set[int], remembered: Remembered) -> set[int]:
        """The processes of each session that the shift itself began.

        A member can sit in someone else's session: on a Mac, an app that a chat opens joins launchd's.
        So a session is not the shift's if a stranger leads it, or if anything in it is older than the shift.
        """
        sessions: dict[int, set[int]] = {}
        for pid in self.processes:
            sessions.setdefault(_session(pid), set()).add(pid)
        shift_began = min([*remembered.values(), *self.births(members).values()], default=0.0)
        ours: set[int] = set()
        for leader, pids in sessions.items():
            if leader <= INIT or pids & {INIT, os.getpid()} or not pids & members:
                continue
            led_by_stranger = leader in self.processes and leader not in members
            if not led_by_stranger and all(born >= shift_began for born in self.births(pids).values()):
                ours |= pids
        return ours


def end_all(traces: ShiftTraces, grace: float, on_found: Callable[[list[psutil.Process]], None]) -> bool:
    """End a shift's processes: TERM, then KILL after `grace`. `on_found` hears of each before its signal."""
    named: set[int] = set()
    kill_at = time.monotonic() + grace
    while True:
        table = ProcessTable(under=None if traces.marker else traces.holder)
        members = [table.processes[pid] for pid in sorted(table.members(traces))]
        if not members:
            return True
        if time.monotonic() > kill_at + KILL_WAIT:
            return False
        traces.remembered.update(table.births(process.pid for process in members))
        fresh = [process for process in members if process.pid not in named]
        named |= {process.pid for process in fresh}
        if fresh:
            on_found(fresh)
        late = time.monotonic() >= kill_at
        for process in members if late else fresh:
            with suppress(*UNREADABLE):  # psutil refuses if the pid has been reused since the census
                process.send_signal(signal.SIGKILL if late else signal.SIGTERM)
                process.send_signal(signal.SIGCONT)
        until = time.monotonic() + 0.5 if late else kill_at
        while any(map(_lives, members)) and time.monotonic() < until:
            time.sleep(0.02)


def strays(folder: str, since: float, keep: Sequence[str]) -> list[psutil.Process]:
    """Orphans that began in `folder` after `since`, and whose environment cannot say whose they are.

    macOS hides that of Apple's own programs, such as sh. They may be a person's, so they are only named.
    """
    found = []
    for process in ProcessTable().processes.values():
        with suppress(*UNREADABLE):
            is_new_orphan = process.ppid() == INIT and process.create_time() >= since - 1
            if is_new_orphan and f"{process.cwd()}/".startswith(f"{os.path.realpath(folder)}/"):
                found.append(process)
    return [
        process
        for process in found
        if not (_environment(process) or host.is_app(process.pid) or _is_spared(process, keep))
    ]


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except UNREADABLE:
        return False


def _has(process: psutil.Process, marker: Mapping[str, str]) -> bool:
    return marker.items() <= _environment(process).items()


def _environment(process: psutil.Process) -> dict[str, str]:
    try:
        return process.environ()
    except UNREADABLE:
        return {}


def _session(pid: int) -> int:
    """The process's session, or 0 if that cannot be told."""
    try:
        return os.getsid(pid)
    except OSError:
        return 0


def wake(pid: int) -> None:
    """Send SIGCONT to a chat's process group, as a shell's `fg` would."""
    with suppress(OSError):
        os.killpg(pid, signal.SIGCONT)


def command_of(process: psutil.Process) -> str:
    with suppress(*UNREADABLE):
        return " ".join(process.cmdline()) or process.name()
    return f"process {process.pid}"


def _is_spared(process: psutil.Process, keep: Sequence[str]) -> bool:
    """Whether a process is left running: it matches `keep`, or is a holder.

    Other agents' holders descend from this shift if its chat once started the daemon.
    """
    command = command_of(process)
    return f" {HOLDER_MODULE} " in command[:1000] or any(
        patterns.search(pattern, command) for pattern in keep
    )
