"""The daemon's process, from its lock to its exit."""

import asyncio
import gc
import os
import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import structlog

from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.journal.opening import open_or_replace
from shiftlog.platform import host
from shiftlog.service import variables
from shiftlog.supervisor import renaming
from shiftlog.supervisor.checks.installation import Installation
from shiftlog.supervisor.config_file import ConfigFile
from shiftlog.supervisor.daemon import Daemon
from shiftlog.system import git, locks, logs
from shiftlog.times.clock import Clock

DESCRIPTORS = 4096  # launchd gives 256
WIND_DOWN = 0.5  # for cancelled work to end the programs that it runs


def run(clock: Clock, *, quiet: bool) -> int:
    home = Home.find()
    variables.take_up()
    logs.cap(home.launchd_log)
    config_file, installation = ConfigFile(home), Installation()
    config = config_file.read()  # a mistake in it is told before anything is made

    async def serve() -> int:
        return await Daemon(config_file, config, journal, installation, clock).serve()

    with sole_daemon(home), logs.writing(home.log, echo=not quiet):
        _prepare_process()
        journal, damage = open_or_replace(config, clock.wall())  # never closed: threads may still be at work
        if damage:
            structlog.get_logger("shiftlog").error(damage)
        renaming.finish(home, journal)
        config = config_file.read()
        code = asyncio.run(serve())
        _wait_for_work(clock)
    return code


@contextmanager
def sole_daemon(home: Home) -> Iterator[None]:
    home.make()
    lock = locks.claim(home.daemon_lock)
    if lock is None:
        pid = locks.claimant(home.daemon_lock)
        raise ShiftlogError(f"a daemon is already running for {home.root} (pid {pid}).")
    try:
        yield
    finally:
        os.close(lock)


def _prepare_process() -> None:
    host.boot_id()
    with suppress(git.GitError):
        git.preload()
    gc.freeze()  # with the libraries left out of the count, old screens are collected far sooner
    host.share_one_heap()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _wait_for_work(clock: Clock) -> None:
    deadline = clock.awake() + WIND_DOWN
    for thread in threading.enumerate():
        if thread.name == "work":
            thread.join(max(0.0, deadline - clock.awake()))
