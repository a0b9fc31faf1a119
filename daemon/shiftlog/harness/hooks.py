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


def record(path: Path, event: dict[str, Any]) -> None:
    name = event.get("hook_event_name")
    kept = {
        "at": time.time(),
        "name": name,
        "error": str(event.get("error") or "")[:40] if name == "StopFailure" else "",
        "own": event.get("tool_name") in _ONLY_LOOK or _is_own_tool_call(event),
        "transcript": None if event.get("agent_id") else event.get("transcript_path"),
        "window": (event.get("context_window") or {}).get("context_window_size"),
    }
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > FILE_LIMIT:
            file.truncate(0)
        file.write(json.dumps(kept).encode() + b"\n")


def can_carry_text(event: dict[str, Any]) -> bool:
    """Whether this hook's output reaches the chat's own model, and not beside another message of ours."""
    is_ours = str(event.get("prompt")).startswith("[shiftlog:") or _is_own_tool_call(event)
    return event.get("hook_event_name") in _CAN_CARRY_TEXT and not event.get("agent_id") and not is_ours


def _is_own_tool_call(event: dict[str, Any]) -> bool:
    tool = event.get("tool_input")
    command = tool.get("command") if isinstance(tool, dict) else None
    return isinstance(command, str) and is_own(command)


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
