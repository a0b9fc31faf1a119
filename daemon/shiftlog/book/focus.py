"""Each chat's focus: the task that it works on. This is separate from ownership, and stays out of git."""

import os
from pathlib import Path
from zlib import crc32

from shiftlog.book.place import Place
from shiftlog.messages import caller
from shiftlog.system import files


def chat_name(session: str | None = None, by: str | None = None) -> str:
    """The name under which this chat's focus is kept.

    A supervised agent keeps its focus from shift to shift. Any other chat or terminal has its own.
    """
    if agent := caller.current().agent:
        return f"agent {agent}"
    session = session or os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID")
    return session or f"terminal {os.getsid(0)} {by}"


def get(place: Place, chat: str) -> str | None:
    """The id of the task that this chat last started, if any."""
    try:
        return _file(place, chat).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return None


def put(place: Place, chat: str, task_id: str) -> None:
    files.write(_file(place, chat), task_id)


def _file(place: Place, chat: str) -> Path:
    return Path(place.local, "focus", f"{crc32(chat.encode('utf-8', 'replace')):08x}")
