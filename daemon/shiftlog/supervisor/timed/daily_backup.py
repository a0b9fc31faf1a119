"""The daily backup (`backup_to`). It runs in its own process, whose memory then goes back to the system."""

import os
from pathlib import Path

from shiftlog.backups import backup_names
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import PYTHON
from shiftlog.incidents.incident import TRAITS, Problem
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.database import JournalError
from shiftlog.journal.incidents import Incidents
from shiftlog.system import programs
from shiftlog.text.formatting import ends

LOOK_EVERY = 3600.0
TIME_LIMIT = 3000.0
_COMPLAINT_LIMIT = 2000  # characters


def make_if_due(config: Config, incidents: Incidents, now: float) -> None:
    """Make the day's backup, and only then remove old ones. This blocks."""
    kind, folder, problems = IncidentKind.BACKUP_FAILED, config.backup_to, []
    try:
        has_failed = kind in incidents.open_kinds(None)
    except JournalError:  # which must not stop the backup of the files
        has_failed = False
    try:
        if folder and (has_failed or backup_names.is_due(config.home, folder, now)):
            _make(config, folder, now)
    except (OSError, ShiftlogError) as error:
        problems.append(Problem(None, kind, f"The backup failed: {cause(error).rstrip('.')}."))
    incidents.reconcile([kind], problems, now, lambda _: TRAITS[kind].all_clear if folder else None)


def _make(config: Config, folder: Path, now: float) -> None:
    env = os.environ | {"SHIFTLOG_HOME": str(config.home.root)}
    finished = programs.run([*PYTHON, "-m", "shiftlog", "backup", f"{folder}/"], TIME_LIMIT, env=env)
    backup_names.rotate(config.home, folder, now, has_new_whole=not finished.code)
    if finished.code:
        lines = finished.stderr.decode("utf-8", "replace").strip().split("\n")
        said = " ".join(line.removeprefix("shiftlog: ") for line in lines)
        raise ShiftlogError(" ".join(ends(said, _COMPLAINT_LIMIT).split()) or "it took too long")
