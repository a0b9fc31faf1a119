"""The names of the backups in a folder, which other homes and machines may share."""

import os
from datetime import UTC, datetime
from pathlib import Path

from shiftlog.home import Home
from shiftlog.system import files


def dated(home: Home, at: float) -> str:
    """The name of the day's backup.

    A second on one day replaces the first, so retries cannot fill the disk.
    """
    return f"{_prefix(home)}{datetime.fromtimestamp(at, UTC):%Y-%m-%d}.tar.gz"


def of_home(home: Home, folder: Path) -> list[Path]:
    """This home's backups in `folder`, oldest first."""
    return sorted(folder.glob(f"{_prefix(home)}????-??-??.tar.gz"))


def _prefix(home: Home) -> str:
    """The start of the names of this home's backups.

    It is random, since two machines may have the same path, and a Mac's name changes with its network.
    """
    mark = home.state / "backup-name"
    if not mark.exists():
        files.write(mark, os.urandom(3).hex())
    return f"shiftlog-{mark.read_text()}-"
