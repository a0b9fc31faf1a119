"""What the owner is proved to have said to an agent. A chat's `--quote` is looked for here, and nowhere else.

The history has these words too, but it lies beside the notes, where a chat can write. Format 1 is a line for
each message: a JSON list of the version, the time and the text.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shiftlog.masking.masker import mask
from shiftlog.system import files, locks

VERSION = 1


class Said(NamedTuple):
    at: float
    text: str


def add(path: Path, text: str, at: float) -> None:
    """Record a message, at the time when the owner gave it. A failure costs only the proof."""
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True, mode=0o700)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        with locks.on_folder(path.parent), open(os.open(path, flags, 0o600), "wb", 0) as file:
            file.write(_line(Said(round(at, 3), mask(text))))


def read(path: Path) -> list[Said]:
    said = []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError, TypeError):  # it was cut short by a full disk
            said.append(Said(*json.loads(line)[1:3]))
    return said


def prune(path: Path, is_kept: Callable[[Said], bool]) -> None:
    if path.exists():
        with locks.on_folder(path.parent):
            files.write(path, b"".join(map(_line, filter(is_kept, read(path)))))


def _line(said: Said) -> bytes:
    return b"\n" + json.dumps([VERSION, *said]).encode()
