"""Gets the status from the daemon; or, where that gives none, from the journal and the processes."""

from contextlib import suppress

from shiftlog.control import client
from shiftlog.errors import DaemonDownError
from shiftlog.home import Home
from shiftlog.report import schema
from shiftlog.system import locks
from shiftlog.times.clock import Clock


def current(home: Home, clock: Clock, name: str | None = None) -> schema.Status:
    with suppress(DaemonDownError, client.NoAnswerError):
        return client.status(home, name)
    # Monitors run `status` often, and it needs none of these while the daemon answers.
    from shiftlog.config.load import load
    from shiftlog.journal.store import Journal
    from shiftlog.report import status

    config, pid = load(home), locks.claimant(home.daemon_lock)
    daemon = schema.Daemon(running=pid is not None, pid=pid or None, answering=False, version=None)
    with Journal(home.journal) as journal:
        return status.gather(config, journal, status.DaemonView(daemon), name, clock.now())
