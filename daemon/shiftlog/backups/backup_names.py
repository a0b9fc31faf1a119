"""The names of the backups in a folder, which other homes and machines may share."""

import os
from datetime import UTC, datetime
from pathlib import Path

from shiftlog.home import Home
from shiftlog.system import files


def dated(home: Home, at: float) -> str:
    """A second backup on one day replaces the first, so that retries cannot fill the disk."""
    return f"{_prefix(home)}{datetime.fromtimestamp(at, UTC):%Y-%m-%d}.tar.gz"


def of_home(home: Home, folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob(f"{_prefix(home)}????-??-??.tar.gz"))


def _prefix(home: Home) -> str:
    """It is random, since two machines may have the same path, and a Mac's name changes with its network."""
    mark = home.state / "backup-name"
    if not mark.exists():
        files.write(mark, os.urandom(3).hex())
    return f"shiftlog-{mark.read_text()}-"
