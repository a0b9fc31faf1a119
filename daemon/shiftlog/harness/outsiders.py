"""Chats of an agent's harness that shiftlog did not start. They are only looked at."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from shiftlog.harness import environment
from shiftlog.harness.launcher import Launcher
from shiftlog.terminal import HOLDER_MODULE
from shiftlog.terminal.processes import UNREADABLE

_CLOCK_SLACK = 2.0  # between a process's birth and a file's time


class Running(NamedTuple):
    account: str  # a clause
    is_only_served: bool = False  # no chat shows it, so there is nothing for a person to close


def in_folder(launcher: Launcher) -> list[int]:
    """The pids of processes that run the agent's program in its folder, and are under no holder."""
    return [
        process.pid
        for process in _running_the_program(launcher)
        if _is_a_chat_here(process, launcher) and _home_of(process) is None
    ]


def in_conversation(launcher: Launcher, session: str, *, or_any_here: bool = False) -> Running | None:
    """The processes that have a conversation open, or may have. None if it has ended.

    One has it if its status file, an open file's name or its arguments name it. Any chat in the folder may
    have it, unless a status file names another conversation; or with `or_any_here`, even so.
    """
    statuses, ours = dict(_statuses(launcher)), os.path.realpath(launcher.home.root)
    names_it = re.compile(rf"(?<![^\W_]){re.escape(session)}(?![^\W_])").search
    certain, possible, servers = (
        [pid for pid, status in statuses.items() if names_it(status)],
        [],
        list[int](),
    )
    for process in _running_the_program(launcher):
        with suppress(*UNREADABLE):
            family = (process, *process.parents(), *process.children(recursive=True))
            has_status = any(member.pid in statuses for member in family)
            if not has_status and any(map(names_it, _names(process))):
                (servers if _is_a_server(process, launcher) else certain).append(process.pid)
            elif (or_any_here or not has_status) and _is_a_chat_here(process, launcher):
                possible += [process.pid] if _home_of(process) != ours else []
    if pids := certain or (servers and possible):
        return Running(f"the conversation {session} is still running (pid {_listed(pids)})")
    if possible:
        where = f"{launcher.agent.cwd} (pid {_listed(possible)})"
        return Running(f"a chat is still running in {where}, and may be on the work of {session}")
    if servers:
        what = f"the harness's shared server (pid {_listed(servers)}) still has the conversation open"
        return Running(
            f"{what}, as it does until a while after its chat has been closed", is_only_served=True
        )
    return None


def _listed(pids: list[int]) -> str:
    return ", ".join(map(str, pids))


def _statuses(launcher: Launcher) -> Iterator[tuple[int, str]]:
    """Each living process's status file. One that is older than the process was a dead one's."""
    pattern = environment.first_path(launcher.profile.status_file, launcher.env) or ""
    for pid in psutil.pids() if "{pid}" in pattern else ():
        path = Path(pattern.replace("{pid}", str(pid)))
        with suppress(*UNREADABLE):
            written_at, process = path.stat().st_mtime, psutil.Process(pid)
            if (
                written_at >= process.create_time() - _CLOCK_SLACK
                and process.status() != psutil.STATUS_ZOMBIE
            ):
                yield pid, path.read_text(encoding="utf-8", errors="replace")


def _names(process: psutil.Process) -> Iterator[str]:
    yield from process.cmdline()
    with suppress(*UNREADABLE):
        yield from (os.path.basename(file.path) for file in process.open_files())


def _running_the_program(launcher: Launcher) -> Iterator[psutil.Process]:
    names, script = (
        {_plain(command[0]) for command in (launcher.command, launcher.profile.command) if command},
        [],
    )
    if not launcher.profile.command:
        # A generic command may be an interpreter, and then its script tells it from others.
        script = [word for word in launcher.command[1:] if not word.startswith(("-", "{"))][:1]
    for process in psutil.process_iter():
        with suppress(*UNREADABLE):
            words = process.cmdline()
            programs = [*words[:1], *[word for word in words[1:] if not word.startswith("-")][:1]]
            if names.intersection(map(_plain, programs)) and set(script) <= set(words):
                yield process


def _plain(program: str) -> str:
    """A program's name without case, version or ".js": on a Mac, `python3` shows in `ps` as `Python`."""
    return Path(program).name.lower().removesuffix(".js").rstrip("0123456789.")


def _is_a_server(process: psutil.Process, launcher: Launcher) -> bool:
    pattern = launcher.profile.shared_server
    return bool(pattern and re.search(pattern, " ".join(process.cmdline())))


def _is_a_chat_here(process: psutil.Process, launcher: Launcher) -> bool:
    with suppress(*UNREADABLE):
        return process.cwd() == os.path.realpath(launcher.agent.cwd) and not _is_a_server(process, launcher)
    return False


def _home_of(process: psutil.Process) -> str | None:
    """The home of the holder that a process is under, if it is under one."""
    with suppress(*UNREADABLE):
        for parent in process.parents():
            with suppress(*UNREADABLE):
                if (words := parent.cmdline())[-3:-2] == [HOLDER_MODULE]:
                    return os.path.realpath(words[-2])
    return None
