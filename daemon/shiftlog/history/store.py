"""Keeps a shift's history file and the journal's record of its progress in step.

New events are journalled with the progress, and stay there until the file has them. After a crash in between,
the file gets those that it lacks, so no event is lost or written twice. It is never cut: people edit it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from shiftlog.config.schema import Config
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history import appending, folder, markdown
from shiftlog.history.appending import Block
from shiftlog.history.conversation import ConversationState, LooseEnd
from shiftlog.history.events import Event, Kind
from shiftlog.history.following import Following
from shiftlog.history.gaps import TurnWatch
from shiftlog.journal import codec
from shiftlog.journal.store import Journal
from shiftlog.journal.usage import ConversationCost, Spent
from shiftlog.messages import owners_words, sent_log
from shiftlog.messages.sender import Speaker
from shiftlog.system import cancelling
from shiftlog.text.formatting import ends

# Past these sizes of a shift's file, in bytes: outputs are cut short, then left out with their actions.
SHORT_OUTPUTS_PAST, MESSAGES_ONLY_PAST, SHIFT_LIMIT = 10_000_000, 20_000_000, 50_000_000


@dataclass
class Ended:
    """A conversation that is over. The handover that follows claims this."""

    transcript: str | None
    model: str
    worked_at: float | None
    tokens: dict[str, int] | None
    loose_ends: list[LooseEnd]
    gap: str | None = None  # what its history lacks
    earlier_transcripts: list[str] = field(default_factory=list)


@dataclass
class Progress:
    """A recorder's journalled state."""

    version: int = 1
    shift: int = 0
    file: str = ""
    size: int = 0
    unwritten: list[Block] = field(default_factory=list)  # the file may not have these yet
    skip_before: float = 0.0  # rows this old are an earlier shift's, as after --continue
    following: Following = field(default_factory=Following)
    conversation: ConversationState = field(default_factory=ConversationState)
    turns: TurnWatch = field(default_factory=TurnWatch)
    named_by_hook: str | None = None
    sent_offset: int = 0
    sent_key: str = ""
    screen: list[str] = field(default_factory=list)  # as last recorded
    clears: int = 0
    ended: list[Ended] = field(default_factory=list)
    is_finished: bool = False


class ShiftStore:
    """One shift's file and progress. The recorder changes `progress` in place, and then saves or reloads."""

    def __init__(self, config: Config, agent: str, shift: int, began_at: float, journal: Journal) -> None:
        self._home, self._tz, self._journal = config.home, config.zone, journal
        self._agent, self._shift, self._began_at = agent, shift, began_at
        self._saved = ""
        self.progress = self._load()

    def save(self, events: list[Event], usage: list[Spent], costs: list[ConversationCost]) -> None:
        """Journal the progress, the events and the tokens used, and then add the events to the file."""
        progress, path = self.progress, self._path(self.progress)
        if progress.unwritten or (path.is_file() and path.stat().st_size != progress.size):
            progress.size, progress.unwritten = self._append(progress), []
        if events:
            progress.unwritten = self._prepare(events)
        for event in (event for event in events if event.is_typed_by_owner):
            owners_words.add(self._home.owners_words(self._agent), event.text, event.at)
        self._journal_progress(usage, costs)
        if progress.unwritten:
            progress.size, progress.unwritten = self._append(progress), []
            self._journal_progress([], [])

    def reload(self) -> None:
        """Drop the progress that has not been saved, so that the same rows are read again."""
        self.progress = self._load()

    def claim(self, keep: Callable[[list[Ended]], None]) -> None:
        """Give the conversations that have ended to `keep`, and forget them in the same transaction."""
        if ended := self.progress.ended:
            claimed = replace(self.progress, ended=[])
            with self._journal.db.transaction():
                keep(ended)
                self._journal.shifts.save_progress(self._agent, codec.dump(claimed))
            self.progress = claimed

    def _journal_progress(self, usage: list[Spent], costs: list[ConversationCost]) -> None:
        if (stored := codec.dump(self.progress)) != self._saved or usage or costs:
            with self._journal.db.transaction():
                cancelling.check()
                self._journal.shifts.save_progress(self._agent, stored)
                self._journal.usage.add(self._agent, usage)
                for cost in costs:
                    self._journal.usage.set_cost(self._agent, cost)
            self._saved = stored

    def _path(self, progress: Progress) -> Path:
        return self._home.history(self._agent) / progress.file

    def _prepare(self, events: list[Event]) -> list[Block]:
        """The events as they are to stand in the file."""
        content = appending.read(self._path(self.progress))
        size, texts = len(content), []
        for event in events:
            if kept := within_limits(event, size):
                texts.append(markdown.render(kept, self._tz))
                size += len(texts[-1].encode())
        return appending.numbered(texts, content)

    def _append(self, progress: Progress) -> int:
        """Add to the file what it lacks of the journalled blocks, and return its size."""
        title = markdown.title(self._agent, progress.shift)
        return appending.add(self._path(progress), title, progress.unwritten)

    def _load(self) -> Progress:
        stored = self._journal.shifts.progress(self._agent)
        earlier = codec.load(Progress, stored) if stored else Progress()
        if earlier.unwritten:
            with suppress(OSError):  # `save` tries again, and raises
                earlier.size, earlier.unwritten = self._append(earlier), []
        if earlier.shift == self._shift and stored:
            self._saved = stored
            return earlier
        began_at = self._began_at
        progress = Progress(
            shift=self._shift, file=folder.file_name(self._shift, began_at), skip_before=began_at - 2
        )
        written = folder.shift_files(self._home.history(self._agent))[-1:]
        if (
            written
            and written[0].shift == self._shift
            and (stat := written[0].path.stat()).st_mtime >= began_at
        ):
            # The journal was replaced under a live chat.
            progress.file, progress.size, progress.skip_before = (
                written[0].path.name,
                stat.st_size,
                stat.st_mtime,
            )
            progress.sent_offset = sent_log.read(self._home.sent_log(self._agent), 0)[1]
        return progress


def within_limits(event: Event, size: int) -> Event | None:
    """What a file that has reached `size` keeps of an event."""
    is_routine = event.kind is Kind.ACTION and event.outcome is ActionOutcome.DONE
    is_owners = event.by is Speaker.OWNER
    if (size > SHIFT_LIMIT and not is_owners) or (
        size > MESSAGES_ONLY_PAST and is_routine and event.role is not Role.USE
    ):
        return None
    return replace(event, output=ends(event.output, 300)) if size > SHORT_OUTPUTS_PAST else event
