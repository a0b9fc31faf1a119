"""A request to put off handovers. It lies beside the notes, where a sandboxed agent can write."""

import json
import math
import os
from pathlib import Path
from typing import NamedTuple

from shiftlog import files
from shiftlog.text import one_line

LIMIT = 24 * 3600


class Hold(NamedTuple):
    until: float
    reason: str


def path(notes: Path, agent: str) -> Path:
    return (Path(os.path.realpath(notes)) if notes.is_symlink() else notes).with_name(f".{agent}.hold")


def put(notes: Path, agent: str, seconds: float, reason: str, now: float) -> Hold:
    hold = Hold(now + min(seconds, LIMIT), one_line(reason, 200))
    files.write(path(notes, agent), json.dumps(hold._asdict()) + "\n")
    return hold


def current(notes: Path, agent: str, now: float) -> Hold | None:
    file = path(notes, agent)
    try:
        found = file.stat()
        stored = json.loads(file.read_bytes()) if 0 < found.st_size < 10_000 else {}
        until = min(float(stored["until"]), found.st_mtime + LIMIT)  # the cap holds for a hand-made one too
        return (
            Hold(until, one_line(str(stored["reason"]), 200))
            if math.isfinite(until) and until > now
            else None
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None
