"""`run`: the daemon, in the foreground."""

import asyncio
import gc
import resource
from contextlib import suppress

import structlog

from shiftlog import logs
from shiftlog.config.load import load
from shiftlog.home import Home
from shiftlog.journal.recovery import open_or_replace
from shiftlog.platform import host
from shiftlog.supervisor import daemon

DESCRIPTORS = 4096  # launchd gives 256


def run(*, quiet: bool) -> None:
    logs.cap(Home.find().log.with_name("launchd.log"))
    config = load()

    async def serve() -> None:
        await daemon.Daemon(config, journal).serve()

    daemon.checked(config)
    _keep_memory_flat()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    with daemon.sole_daemon(config.home):
        logs.set_up(config.home.log, echo=not quiet)
        journal, damage = open_or_replace(config.home.journal)  # never closed: threads may still be at work
        if damage:
            structlog.get_logger("shiftlog").error(damage)
        asyncio.run(serve())


def _keep_memory_flat() -> None:
    gc.freeze()  # with the libraries left out of the count, old screens are collected far sooner
    host.share_one_heap()
