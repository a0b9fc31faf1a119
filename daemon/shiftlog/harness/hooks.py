"""Hook events: `shiftlog hook` appends them to a file, and the daemon follows it.

Only names, times and the transcript's path are kept, never prompts or output.
This runs at every tool call, so it imports little.
"""

import json
import os
import re
import time
from pathlib import Path
from typing import Any

FILE_LIMIT = 5_000_000
_ONLY_LOOK = ("Read", "Grep", "Glob")
_CAN_CARRY_TEXT = ("PostToolUse", "UserPromptSubmit")


def record(path: Path, given: dict[str, Any]) -> None:
    tool = given.get("tool_input")
    command = tool.get("command") if isinstance(tool, dict) else None
    event = {
        "at": time.time(),
        "name": given.get("hook_event_name"),
        "error": str(given.get("error") or "")[:40] if given.get("hook_event_name") == "StopFailure" else "",
        "own": given.get("tool_name") in _ONLY_LOOK or (isinstance(command, str) and is_own(command)),
        "transcript": None if given.get("agent_id") else given.get("transcript_path"),
        "window": (given.get("context_window") or {}).get("context_window_size"),
    }
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > FILE_LIMIT:
            file.truncate(0)
        file.write(json.dumps(event).encode() + b"\n")


def take_reminder(path: Path, given: dict[str, Any]) -> str | None:
    """The daemon leaves a reminder in a file, and the first hook that can carry it to the model takes it."""
    if given.get("hook_event_name") not in _CAN_CARRY_TEXT or given.get("agent_id"):
        return None
    try:
        left_at, reminder = path.stat().st_mtime, path.read_text(encoding="utf-8")
        path.unlink()
    except FileNotFoundError:
        return None
    notes = Path(os.environ.get("SHIFTLOG_NOTES", ""))
    overtaken = notes.is_file() and notes.stat().st_mtime > left_at
    return None if overtaken or str(given.get("prompt")).startswith("[shiftlog:") else reminder


def is_own(command: str) -> bool:
    """Is this one of the agent's shiftlog commands, and nothing else?"""
    first, _, rest = command.strip().partition("\n")
    if document := re.search(r"<<'(\w+)'$", first):
        lines = rest.split("\n")
        rest = "" if document[1] in lines and lines.index(document[1]) == len(lines) - 1 else rest
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"", "", first)
    return not rest and bool(re.fullmatch(r"shiftlog (?:note|pickup|read|hold|board)\b[^;&|`$]*", unquoted))


class HookEvents:
    """What the hooks have said so far in one shift."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self.latest = ""
        self.transcript: str | None = None
        self.window: int | None = None
        self.prompted_at: float | None = None
        self.tool_used_at: float | None = None

    def catch_up(self) -> None:
        try:
            with open(self._path, "rb") as file:
                if os.fstat(file.fileno()).st_size < self._offset:
                    self._offset = 0
                file.seek(self._offset)
                fresh = file.read()
        except OSError:
            return
        whole = fresh[: fresh.rfind(b"\n") + 1]
        self._offset += len(whole)
        for line in whole.splitlines():
            try:
                self._take(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError):
                continue

    def _take(self, event: dict[str, Any]) -> None:
        self.latest = f"{event['name']} {event['error']}".strip()
        self.transcript, self.window = event["transcript"] or self.transcript, event["window"] or self.window
        if event["name"] == "UserPromptSubmit":
            self.prompted_at = event["at"]
        elif event["name"].startswith("PostToolUse") and not event["own"]:
            self.tool_used_at = event["at"]
