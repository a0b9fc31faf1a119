"""Listing and reading another tool's files, within limits."""

import os
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.notes import file

SIZE_LIMIT = 50_000_000
FILE_LIMIT = 100_000


def read(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise ShiftlogError(f"{path} is larger than the limit of {SIZE_LIMIT // 10**6} MB.")
    return file.read(path).text


def under(folder: Path) -> list[Path]:
    """Every file at any depth in a folder, sorted, without those of git and Finder."""
    paths = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        paths += [Path(parent, name) for name in names if name not in (".gitkeep", ".DS_Store")]
        if len(paths) > FILE_LIMIT:
            raise ShiftlogError(f"{folder} has more than the limit of {FILE_LIMIT:,} files.")
    return sorted(paths)
