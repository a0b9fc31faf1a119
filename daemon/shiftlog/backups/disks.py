"""The disks that backups have gone to.

While one is away its mount point is a plain folder, and a backup there would lie on the wrong disk.
"""

import os
from pathlib import Path

from shiftlog.backups import record
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home


def mount_point(path: Path) -> str:
    return next(str(folder) for folder in _and_above(path) if os.path.ismount(folder))


def check_present(home: Home, target: Path, *, accept_missing: bool) -> None:
    """Refuse a target whose disk is away. With `accept_missing`, forget that disk instead."""
    known = record.load(home)
    for folder in map(str, _and_above(target)):
        if folder in known.disks and not os.path.ismount(folder):
            if not accept_missing:
                raise ShiftlogError(
                    f"the disk that was at {folder} is not mounted, so no backup was made. "
                    "If it has gone for good, run `shiftlog backup --accept-missing` to that place once."
                )
            known.disks.remove(folder)
            record.save(home, known)


def _and_above(path: Path) -> list[Path]:
    real = Path(os.path.realpath(path))
    return [real, *real.parents]
