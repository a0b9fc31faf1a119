"""How the current shift's chat was started. The config may have changed since."""

import json
from typing import NamedTuple

from shiftlog import files
from shiftlog.harness import transcript
from shiftlog.harness.hooks import HookEvents
from shiftlog.home import Home


class ShiftRecord(NamedTuple):
    profile: str = ""
    status_file: str | None = None
    transcripts: str | None = None  # a glob
    transcript_format: str | None = None
    mark: str = ""  # the seed's first line
    at: float = 0.0

    def save(self, home: Home, agent: str) -> None:
        files.write(home.private(agent) / "launched.json", json.dumps(self._asdict()))

    @classmethod
    def load(cls, home: Home, agent: str) -> "ShiftRecord":
        try:
            stored = json.loads((home.private(agent) / "launched.json").read_bytes())
            return cls(**{name: stored[name] for name in cls._fields if name in stored})
        except (OSError, ValueError, TypeError):
            return cls()

    def find_transcript(self, events: HookEvents) -> str | None:
        if events.transcript or not self.transcripts:
            return events.transcript
        return transcript.find(self.transcripts, self.at, self.mark)
