"""The source of rows for a harness that keeps each conversation in a file, with a line of JSON for each."""

import glob
import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from shiftlog.harness.transcripts.facts import ROW_LIMIT, UNREADABLE, Row, StoredRow

_OPENING_SIZE = 2_000_000  # bytes at the start of a transcript in which the seed is looked for
_ENDING_SIZE = 200_000  # bytes at its end in which its last time is looked for


def find(pattern: str, since: float, mark: str, known: Collection[str]) -> str | None:
    for path in sorted(set(glob.glob(pattern)) - set(known)):
        with suppress(OSError):
            if (stat := os.stat(path)).st_mtime >= since - 1:  # a file's time may be rounded down
                with open(path, "rb") as file:
                    opening = file.read(_OPENING_SIZE)
                    file.seek(max(len(opening), stat.st_size - _OPENING_SIZE))  # after --continue
                    if mark.encode() in opening or mark.encode() in file.read():
                        return path
    return None


def listed(pattern: str) -> dict[str, float]:
    paths = (path for path in glob.glob(pattern) if exists(path) and os.path.getsize(path))
    return {path: os.path.getmtime(path) for path in paths}


def matching(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern, recursive=True))


def exists(transcript: str) -> bool:
    return os.path.isfile(transcript)


def rows(transcript: str, offset: int) -> Iterator[StoredRow]:
    if not exists(transcript) or os.stat(transcript).st_size <= offset:
        return
    with open(transcript, "rb") as file:
        file.seek(offset)
        while line := file.readline(ROW_LIMIT):
            if not line.endswith(b"\n") and len(line) < ROW_LIMIT:  # it is still being written
                return
            offset += len(line)
            if not line.isspace():
                yield StoredRow(*_parsed(line), len(line), offset)


def last_row_with(transcript: str, key: str) -> Row:
    """The last row that has `key` as a key or a value. Empty if there is none."""
    mark, last = f'"{key}"'.encode(), b"{}"
    with open(transcript, "rb") as file:
        for line in file:
            if mark in line and line.endswith(b"\n"):  # in a message, its quotes would be escaped
                last = line
    return dict(json.loads(last))


def opening_rows(transcript: str) -> Iterator[Row]:
    """The first rows of a transcript, less any that cannot be read."""
    with open(transcript, "rb") as file:
        while file.tell() < ROW_LIMIT and (line := file.readline(ROW_LIMIT)):
            with suppress(ValueError, TypeError):
                yield {**json.loads(line)}


def last_time(transcript: str) -> float:
    """The time of the last row that has one. The file's own may be later: a harness touches old ones."""
    with open(transcript, "rb") as file:
        file.seek(max(0, file.seek(0, 2) - _ENDING_SIZE))
        for line in reversed(file.readlines()):
            with suppress(ValueError, LookupError, TypeError):
                return datetime.fromisoformat(json.loads(line)["timestamp"]).timestamp()
    return os.path.getmtime(transcript)


def _parsed(line: bytes) -> tuple[Row, float | None]:
    """A row and its time, as far as they can be read."""
    row = {}
    with suppress(*UNREADABLE):
        row = {**json.loads(line)}
        return row, datetime.fromisoformat(row["timestamp"]).timestamp()
    return row, None
