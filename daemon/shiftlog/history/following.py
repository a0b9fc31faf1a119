"""Following a conversation's transcript, and its subagents', as they grow."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from shiftlog.harness.transcripts.facts import (
    UNREADABLE,
    Companion,
    Fact,
    Reader,
    Rewound,
    Row,
    Source,
    Unread,
)

BATCH = 4_000_000  # bytes read before what they said is written down


class TimedFact(NamedTuple):
    at: float
    fact: Fact
    in_subagent: bool
    transcript: str  # that its tokens count towards


@dataclass
class FollowedFile:
    path: str
    in_subagent: bool = False
    offset: int = 0  # as its source counts
    at: float = 0.0  # of its latest row that had a time
    copied_until: float = 0.0  # rows no later than this are copies from the file before it
    memory: dict[str, str] = field(default_factory=dict)
    broken_rows: int = 0  # that were too long, or not JSON


@dataclass
class Following:
    """How far each file has been read. This is journalled."""

    current: str | None = None  # the conversation's own transcript, once it has been found
    earlier: list[str] = field(default_factory=list)  # its transcripts before a branch or a rewind
    files: list[FollowedFile] = field(default_factory=list)
    companions: list[str] = field(default_factory=list)  # globs
    spent_mark: str = ""  # of a conversation that has ended. A copy of that has it too
    understood: bool = False  # at least one row was
    idle_row_at: float = 0.0  # when a row of the conversation last gave no fact

    def turn_to(self, path: str) -> None:
        """Follow this transcript from now on. If it has only moved, nothing is read twice."""
        old_folder, name = os.path.dirname(self.current or path), os.path.basename(path)
        if self.current and os.path.basename(self.current) == name:
            new_folder = os.path.dirname(path)
            for file in self.files:
                file.path = file.path.replace(old_folder, new_folder, 1)
            self.companions = [
                pattern.replace(glob.escape(old_folder), glob.escape(new_folder), 1)
                for pattern in self.companions
            ]
        elif all(file.path != path for file in self.files):
            self.files.append(FollowedFile(path))
        self.current = path

    def go_on_in(self, path: str) -> None:
        """Follow the same conversation into another file, once the present one has been read."""
        self.earlier += filter(None, [self.current])
        self.files.append(FollowedFile(path, at=self.last_row_at, copied_until=self.last_row_at))
        self.current = path

    @property
    def last_row_at(self) -> float:
        return next((file.at for file in self.files if file.path == self.current), 0.0)

    def read(self, reader: Reader, now: float) -> tuple[list[TimedFact], bool]:
        """The facts in the next batch of whole rows, in time order, and whether there are more rows."""
        self._add_companions(reader.SOURCE)
        facts: list[TimedFact] = []
        room = BATCH
        for file in self.files:  # it grows as companions are named
            with suppress(OSError):
                for stored in reader.SOURCE.rows(file.path, file.offset) if room > 0 else ():
                    facts += self._facts(file, reader, stored.row, stored.at, now)
                    file.broken_rows += not stored.row
                    file.offset, room = stored.next_offset, room - stored.size
                    if room <= 0:
                        break
        self.understood |= any(not isinstance(item.fact, Unread) for item in facts)
        return sorted(facts, key=lambda item: item.at), room <= 0

    def _facts(
        self, file: FollowedFile, reader: Reader, row: Row, stamp: float | None, now: float
    ) -> Iterator[TimedFact]:
        transcript = (self.current or "") if file.in_subagent else file.path
        if stamp:  # rows are a little out of order, and the file is right
            file.at = max(file.at, min(stamp, now))
        facts = list(_sound_facts(reader, row, file.memory)) if row else []
        if stamp and stamp <= file.copied_until:
            facts = [fact for fact in facts if isinstance(fact, Companion | Rewound)]
        if not facts and not file.in_subagent:
            self.idle_row_at = max(self.idle_row_at, min(stamp or now, now))
        for fact in facts:
            if not isinstance(fact, Companion):
                yield TimedFact(
                    file.at or (now if isinstance(fact, Unread) else 0.0),
                    fact,
                    file.in_subagent,
                    transcript,
                )
            elif (pattern := _beside(file.path, fact.pattern)) not in self.companions:
                self.companions.append(pattern)
                self._add_companions(reader.SOURCE)

    def _add_companions(self, source: Source) -> None:
        known = {os.path.basename(file.path): file for file in self.files}
        for pattern in list(self.companions):
            matches = source.matching(pattern)
            for path in matches:
                if (file := known.get(os.path.basename(path))) is None:
                    file = known[os.path.basename(path)] = FollowedFile(path, in_subagent=True)
                    self.files.append(file)
                with suppress(OSError):  # a branch copies the subagents' files, and only one copy grows
                    if path != file.path and os.path.getsize(path) > os.path.getsize(file.path):
                        file.path = path
            if matches and not pattern.endswith("*.jsonl"):  # it names one file, and that has been found
                self.companions.remove(pattern)


def _sound_facts(reader: Reader, row: Row, memory: dict[str, str]) -> Iterator[Fact]:
    """A row's facts, up to the first that cannot be read or has a field of the wrong type."""
    try:
        for fact in reader.read(row, memory):
            yield msgspec.convert(msgspec.to_builtins(fact), type(fact))
    except (*UNREADABLE, msgspec.ValidationError):
        yield Unread()
    for key in [
        key for key, value in memory.items() if not isinstance(key, str) or not isinstance(value, str)
    ]:
        del memory[key]  # the journal could not give it back


def _beside(path: str, pattern: str) -> str:
    return os.path.normpath(os.path.join(glob.escape(os.path.dirname(path)), pattern))
