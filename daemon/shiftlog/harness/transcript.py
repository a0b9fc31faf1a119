"""A harness's own record of a chat: what was done in it, and how full its context is."""

import glob
import json
import os
import re
from collections import deque
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from shiftlog.harness import formats, hooks
from shiftlog.harness.formats import Usage

READ_LIMIT = 100_000_000  # of a longer transcript, only the end is read
TEXT_LIMIT = 4000


class Step(NamedTuple):
    at: float
    kind: str  # asked, edited, ran or said
    text: str


def find(pattern: str, since: float, mark: str) -> str | None:
    """The transcript that opens with the seed, for a harness with no hook to tell us."""
    for path in sorted(glob.glob(pattern)):
        with suppress(OSError):
            if os.stat(path).st_mtime >= since - 1:
                with open(path, "rb") as file:
                    if mark.encode() in file.read(2_000_000):
                        return path
    return None


class Transcript:
    """Follows a file as it grows. A row that it does not understand costs that row only."""

    def __init__(self, path: str, format_name: str | None, steps_kept: int = 1) -> None:
        self.path = path
        self.steps: deque[Step] = deque(maxlen=steps_kept)
        self.commits: set[str] = set()  # short hashes that git printed for this chat
        self.understood = False
        self.worked_at: float | None = None
        self.latest: Usage | None = None
        self.tokens_read = self.tokens_written = 0
        self._reader = formats.READERS.get(format_name or "")
        self._offset = 0

    def catch_up(self) -> "Transcript":
        if not self._reader or not os.path.isfile(self.path):
            return self
        with suppress(OSError), open(self.path, "rb") as file:
            self._offset = file.seek(max(self._offset, os.fstat(file.fileno()).st_size - READ_LIMIT))
            while (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    row = json.loads(line)
                    for fact in self._reader(row):
                        self._take(fact, datetime.fromisoformat(row["timestamp"]).timestamp())
        return self

    def _take(self, fact: formats.Fact, at: float) -> None:
        self.understood = True
        if isinstance(fact, Usage):
            again = self.latest if self.latest and self.latest.request == fact.request else Usage("", 0, 0)
            self.tokens_read += fact.read - again.read
            self.tokens_written += fact.written - again.written
            self.latest = fact
            return
        kind, text = fact.kind, fact.text.strip()
        if kind == "printed":
            self.commits.update(re.findall(r"\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] ", text[:100_000]))
            return
        ours = text.startswith("[shiftlog:") if kind == "asked" else kind == "ran" and hooks.is_own(text)
        from_the_harness = kind == "asked" and re.match(r"<(?!pasted)[\w-]+>|\[Request interrupted", text)
        if text and not ours and not from_the_harness:
            step = Step(at, kind, text[:TEXT_LIMIT])
            if self.steps and self.steps[-1][1:] == step[1:]:  # once when begun and once when done
                self.steps.pop()
            self.steps.append(step)
            self.worked_at = self.worked_at if kind == "said" else at
