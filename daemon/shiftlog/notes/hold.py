"""A hold: a request to put off handovers. Its file is beside the notes, where a sandboxed agent can write."""

import json
import math
import os
from pathlib import Path
from typing import NamedTuple

from shiftlog.masking.masker import mask
from shiftlog.system import files
from shiftlog.text.formatting import one_line

LIMIT = 24 * 3600  # seconds; a forgotten hold must not stop handovers for good
_REASON_LIMIT = 200  # characters
_FILE_LIMIT = 10_000  # bytes; a larger file is no hold, and is not read


class Hold(NamedTuple):
    until: float
    reason: str


def path(notes: Path, agent: str) -> Path:
    if notes.is_dir():
        return notes / f".{agent}.hold"
    target = Path(os.path.realpath(notes)) if notes.is_symlink() else notes
    return target.with_name(f".{agent}.hold")


def put(notes: Path, agent: str, seconds: float, reason: str, now: float) -> Hold:
    """Start a hold, in place of any other. It lasts no longer than LIMIT."""
    hold = Hold(now + min(seconds, LIMIT), one_line(mask(reason), _REASON_LIMIT))
    files.write(path(notes, agent), json.dumps(hold._asdict()) + "\n")
    return hold


def current(notes: Path, agent: str, now: float) -> Hold | None:
    """The hold that is in force. None if there is none, it has run out, or its file is damaged."""
    file = path(notes, agent)
    try:
        stat = file.stat()
        stored = json.loads(file.read_bytes()) if 0 < stat.st_size < _FILE_LIMIT else {}
        until = min(float(stored["until"]), stat.st_mtime + LIMIT)  # the cap holds for a hand-made one too
        if math.isfinite(until) and until > now:
            return Hold(until, one_line(str(stored["reason"]), _REASON_LIMIT))
        return None
    except (OSError, ValueError, KeyError, TypeError):
        return None
