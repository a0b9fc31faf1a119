"""`backup_to`. A process of its own makes the backup, so that its memory goes back to the system."""

import os
import time

from shiftlog.backups import backup_names
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import PYTHON
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Incidents
from shiftlog.system import programs

LOOK_EVERY = 3600.0
TIME_LIMIT = 3000.0
KEPT = 7
_DUE_AFTER = 86400 - LOOK_EVERY / 2


def make_if_due(config: Config, incidents: Incidents) -> None:
    """Blocks. Old backups go only after a whole new one."""
    kind, folder = IncidentKind.BACKUP_FAILED, config.backup_to
    has_failed = kind in incidents.open_kinds(None)
    try:
        if folder:
            made = backup_names.of_home(config.home, folder)
            if has_failed or not made or not 0 <= time.time() - made[-1].stat().st_mtime < _DUE_AFTER:
                _make(config, f"{folder}/")
                for old in backup_names.of_home(config.home, folder)[:-KEPT]:
                    old.unlink()
    except (OSError, ShiftlogError) as error:
        incidents.open(
            None, kind, f"The backup failed: {cause(error).rstrip('.')}.", time.time(), topic="daily"
        )
    else:
        if has_failed:
            incidents.close(None, kind, "Backups work again." if folder else None, time.time())


def _make(config: Config, folder: str) -> None:
    env = os.environ | {"SHIFTLOG_HOME": str(config.home.root)}
    finished = programs.run([*PYTHON, "-m", "shiftlog", "backup", folder], TIME_LIMIT, env=env)
    if finished.code:
        last_line = finished.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise ShiftlogError(last_line.removeprefix("shiftlog: ") or "it took too long")
