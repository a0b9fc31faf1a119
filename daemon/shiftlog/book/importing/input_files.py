"""Listing and reading another tool's files, within limits."""

import os
import re
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.notes import file

SIZE_LIMIT = 50_000_000
FILE_LIMIT = 100_000
# A line's indent, and its marks of a list, a heading or a key. A no-break space there would hide the mark.
_LINE_START = re.compile(r"(?m)^(?=.*\xa0)[ \t\xa0]*+(?:(?:[-*+]|\d+[.)]|#+|[\w-]+:)[ \xa0]++)*")


def read(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise ShiftlogError(f"{path} is larger than the limit of {SIZE_LIMIT // 10**6} MB.")
    return _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), file.read(path).text)


def under(folder: Path) -> list[Path]:
    """Every file at any depth in a folder, sorted, without those of git and Finder."""
    paths = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        paths += [Path(parent, name) for name in names if name not in (".gitkeep", ".DS_Store")]
        if len(paths) > FILE_LIMIT:
            raise ShiftlogError(f"{folder} has more than the limit of {FILE_LIMIT:,} files.")
    return sorted(paths)
