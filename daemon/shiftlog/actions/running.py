"""`run`: the daemon, in the foreground."""

import asyncio
import resource
from contextlib import suppress

from shiftlog import logs
from shiftlog.config.schema import Config
from shiftlog.journal.store import Journal
from shiftlog.supervisor import daemon

DESCRIPTORS = 4096  # launchd gives 256


def run(config: Config) -> None:
    async def serve() -> None:
        await daemon.Daemon(config, journal).serve()

    daemon.checked(config)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    with daemon.sole_daemon(config.home):
        logs.set_up(config.home.log, echo=True)
        journal = Journal(config.home.journal, create=True)  # never closed: threads may still be at work
        asyncio.run(serve())
