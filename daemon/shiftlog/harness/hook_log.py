"""What the hooks have said so far in one shift."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftlog.harness.profile import Profile
from shiftlog.harness.transcripts.facts import Role


class HookLog:
    def __init__(self, path: Path, profile: Profile) -> None:
        self._path = path
        self._profile = profile
        self._offset = 0
        self.latest = ""
        self.transcript: str | None = None
        self.window: int | None = None
        self.prompted_at: float | None = None
        self.tool_used_at: float | None = None
        self.compaction_put_off_at: float | None = None
        self.compaction_command: str | None = None  # if it was a person's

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
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                self._take(json.loads(line))

    def _take(self, event: dict[str, Any]) -> None:
        events, label = self._profile.events, f"{event['name']} {event['error']}".strip()
        self.transcript, self.window = event["transcript"] or self.transcript, event["window"] or self.window
        if "put_off" in event:
            self.compaction_put_off_at = event["at"]
            by_hand = label in events.before_compaction_by_hand
            self.compaction_command = (
                f"{self._profile.compact} {event['put_off']}".strip() if by_hand else None
            )
            return
        self.latest = label
        tool = self._profile.tools.get(event.get("tool") or "")
        if event["name"] in events.prompt:
            self.prompted_at = event["at"]
        elif event["name"] in events.tool and not event["own"] and not (tool and tool.role is Role.LOOK):
            self.tool_used_at = event["at"]
