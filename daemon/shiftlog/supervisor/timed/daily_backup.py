"""The daily backup (`backup_to`). It runs in its own process, whose memory then goes back to the system."""

import os

from shiftlog.backups import backup_names
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import PYTHON
from shiftlog.incidents.incident import TRAITS, Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Incidents
from shiftlog.system import programs

LOOK_EVERY = 3600.0
TIME_LIMIT = 3000.0
KEPT = 7
_DUE_AFTER = 86400 - LOOK_EVERY / 2


def make_if_due(config: Config, incidents: Incidents, now: float) -> None:
    """Make the day's backup, and only then remove old ones. This blocks."""
    kind, folder = IncidentKind.BACKUP_FAILED, config.backup_to
    has_failed, problems = kind in incidents.open_kinds(None), []
    try:
        if folder:
            made = backup_names.of_home(config.home, folder)
            if has_failed or not made or not 0 <= now - made[-1].stat().st_mtime < _DUE_AFTER:
                _make(config, f"{folder}/")
                for old in backup_names.of_home(config.home, folder)[:-KEPT]:
                    old.unlink()
    except (OSError, ShiftlogError) as error:
        problems.append(Problem(None, kind, f"The backup failed: {cause(error).rstrip('.')}."))
    incidents.reconcile([kind], problems, now, lambda _: TRAITS[kind].all_clear if folder else None)


def _make(config: Config, folder: str) -> None:
    env = os.environ | {"SHIFTLOG_HOME": str(config.home.root)}
    finished = programs.run([*PYTHON, "-m", "shiftlog", "backup", folder], TIME_LIMIT, env=env)
    if finished.code:
        last_line = finished.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise ShiftlogError(last_line.removeprefix("shiftlog: ") or "it took too long")
