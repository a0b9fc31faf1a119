"""Gets the status from the daemon; or, where that gives none, from the journal and the processes."""

from shiftlog.addresses import AnyPath
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError, ShiftlogError
from shiftlog.report import schema
from shiftlog.system import locks

FIRST_VERSION = "0.1.0"  # whose daemon cannot say which it is


def current(home: AnyPath, name: str | None = None) -> schema.Status:
    answering, version = False, None
    try:
        return client.status(home, name)
    except (DaemonDownError, client.NoAnswerError):
        pass
    except ShiftlogError as error:
        if str(error) != api.UNKNOWN_REQUEST:
            raise
        answering, version = True, FIRST_VERSION
    # `status` is run often, and needs none of these while the daemon answers.
    from pathlib import Path

    from shiftlog.config.load import load
    from shiftlog.home import Home
    from shiftlog.journal.store import Journal
    from shiftlog.report import status

    config = load(Home(Path(home)))
    pid = locks.claimant(config.home.daemon_lock)
    daemon = schema.Daemon(running=pid is not None, pid=pid or None, answering=answering, version=version)
    with Journal(config.home.journal) as journal:
        return status.gather(config, journal, status.DaemonView(daemon), name)
