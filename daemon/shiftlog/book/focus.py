"""The task that each chat is attending to. It is apart from who owns the task, and stays out of git."""

from pathlib import Path
from zlib import crc32

from shiftlog import files
from shiftlog.book.place import Place


def get(place: Place, chat: str) -> str | None:
    try:
        return _file(place, chat).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return None


def put(place: Place, chat: str, task: str) -> None:
    files.write(_file(place, chat), task)


def _file(place: Place, chat: str) -> Path:
    return Path(place.local, "focus", f"{crc32(chat.encode('utf-8', 'replace')):08x}")
