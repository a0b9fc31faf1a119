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
_OPENING_SIZE = 2_000_000  # bytes at the start of a transcript in which the seed is looked for
_OUTPUT_SAMPLE = 100_000  # characters of a command's output in which commits are looked for


class Step(NamedTuple):
    at: float
    kind: str  # asked, edited, ran or said
    text: str


def find(pattern: str, since: float, mark: str) -> str | None:
    """The transcript that matches `pattern`, was written from `since` on, and has `mark` near its start.

    This is for a harness with no hook to name the file. `mark` is the first line of the chat's seed.
    """
    for path in sorted(glob.glob(pattern)):
        with suppress(OSError):
            if os.stat(path).st_mtime >= since - 1:  # a file's time may be rounded down
                with open(path, "rb") as file:
                    if mark.encode() in file.read(_OPENING_SIZE):
                        return path
    return None


class Transcript:
    """Follows a file as it grows. A row that it does not understand costs that row only."""

    def __init__(self, path: str, format_name: str | None, steps_kept: int = 1) -> None:
        self.path = path
        self.steps: deque[Step] = deque(maxlen=steps_kept)
        self.commits: set[str] = set()  # short hashes that git printed for this chat
        self.understood = False  # at least one row was
        self.worked_at: float | None = None  # the time of the last prompt, command or edit
        self.latest: Usage | None = None
        self.tokens_read = self.tokens_written = 0
        self._reader = formats.READERS.get(format_name or "")
        self._offset = 0

    def catch_up(self) -> "Transcript":
        """Read the whole rows that were added since the last call."""
        if not self._reader or not os.path.isfile(self.path):
            return self
        with suppress(OSError), open(self.path, "rb") as file:
            self._offset = file.seek(max(self._offset, os.fstat(file.fileno()).st_size - READ_LIMIT))
            while (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    row = json.loads(line)
                    for fact in self._reader(row):
                        self._add_fact(fact, datetime.fromisoformat(row["timestamp"]).timestamp())
        return self

    def _add_fact(self, fact: formats.Fact, at: float) -> None:
        self.understood = True
        if isinstance(fact, Usage):
            self._count_tokens(fact)
            return
        kind, text = fact.kind, fact.text.strip()
        if kind == "printed":  # `git commit` prints "[main 1a2b3c4] Subject"
            self.commits.update(re.findall(r"\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] ", text[:_OUTPUT_SAMPLE]))
        elif text and not _is_housekeeping(kind, text):
            self._add_step(Step(at, kind, text[:TEXT_LIMIT]))

    def _count_tokens(self, usage: Usage) -> None:
        """Add a request's tokens to the totals. A row that repeats the last request takes its place."""
        repeated = self.latest if self.latest and self.latest.request == usage.request else Usage("", 0, 0)
        self.tokens_read += usage.read - repeated.read
        self.tokens_written += usage.written - repeated.written
        self.latest = usage

    def _add_step(self, step: Step) -> None:
        last = self.steps[-1] if self.steps else None
        if last and (last.kind, last.text) == (step.kind, step.text):  # once when begun and once when done
            self.steps.pop()
        self.steps.append(step)
        if step.kind != "said":
            self.worked_at = step.at


def _is_housekeeping(kind: str, text: str) -> bool:
    """Whether this is a message from shiftlog or the harness, or one of shiftlog's own commands."""
    if kind == "asked":
        return re.match(r"\[shiftlog:|<(?!pasted)[\w-]+>|\[Request interrupted", text) is not None
    return kind == "ran" and hooks.is_own(text)
