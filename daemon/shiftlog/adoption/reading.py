"""Makes an adopted conversation the history of shift 0, and gives its handover what it left unfinished.

Progress is journalled after each batch, as a recorder's is, so a new daemon reads on from there.
"""

import math
import os
from contextlib import suppress

from shiftlog.adoption import finding
from shiftlog.adoption.request import SHIFT
from shiftlog.config.schema import Agent, Config
from shiftlog.harness import environment
from shiftlog.harness.launcher import Launcher
from shiftlog.harness.transcripts.facts import UNREADABLE, WITH_COPIED_ROWS
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history import loose_ends
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.events import Event, Kind
from shiftlog.history.store import Ended, ShiftStore, within_limits
from shiftlog.journal.store import HandoverFacts, Journal
from shiftlog.masking.masker import mask
from shiftlog.messages import wording
from shiftlog.shift.model import Handover
from shiftlog.system import cancelling
from shiftlog.text.formatting import count
from shiftlog.times.clock import Clock

LATEST = 20_000_000  # bytes at the end of a conversation, for which half of the history's room is kept


class OldChat:
    """One go at reading. After an error, make a new one."""

    def __init__(
        self, config: Config, agent: Agent, handover: Handover, journal: Journal, clock: Clock
    ) -> None:
        self._agent, self._number, self._journal, self._clock = agent, handover.number, journal, clock
        transcript, self._format = journal.facts(agent.name, handover.number)["transcript"]
        self._reader, cwd = READERS[self._format or ""], os.path.realpath(agent.cwd)
        self._parts = finding.parts(self._reader, transcript or "", cwd)
        self._transcript = list(self._parts)[-1]
        launcher = Launcher(config, agent, SHIFT)
        self._tools = launcher.profile.tools
        self._typed_log = environment.first_path(launcher.profile.typed_log, launcher.env) or self._transcript
        self._store = ShiftStore(config, agent.name, SHIFT, handover.begun_at, journal)
        self.session, self._has_typed_log = os.path.basename(self._transcript), False
        with suppress(OSError, *UNREADABLE):  # `finish` reports it
            self.session = self._reader.session(self._transcript)
            self._has_typed_log = self._reader.origin(self._transcript, cwd).has_typed_log

    def read(self, seconds: float) -> bool:
        """Record as much as `seconds` allow, and return whether that was all."""
        following, deadline = self._store.progress.following, self._clock.awake() + seconds
        while self._clock.awake() < deadline:
            cancelling.check()
            builder = self._new_builder()
            facts, has_more = following.read(self._reader, self._clock.wall())
            for item in facts:
                if item.at <= self._parts.get(item.transcript, math.inf):
                    builder.take(item)
            self._save(builder)
            if not has_more:
                begun = {file.path for file in following.files}
                if (path := next((path for path in self._parts if path not in begun), None)) is None:
                    return True
                following.turn_to(path)
                if not begun:
                    following.files[0].memory[WITH_COPIED_ROWS] = "yes"
        return False

    def finish(self) -> HandoverFacts:
        """End the conversation, and return its handover's facts. It is safe to repeat."""
        progress, builder = self._store.progress, self._new_builder()
        conversation, ended_at = progress.conversation, progress.following.last_row_at or self._clock.wall()
        unfinished = loose_ends.tie_up(builder, ended_at, None, keeps_background=False)
        if (gap := self._gap()) and not progress.is_finished:
            builder.remark(ended_at, gap)
        progress.is_finished = True
        progress.ended.append(
            Ended(self._transcript, conversation.model, conversation.worked_at, None, unfinished, gap)
        )
        self._save(builder)
        self._store.claim(self._hand_over)
        return self._journal.facts(self._agent.name, self._number)

    def _hand_over(self, endings: list[Ended]) -> None:
        known, last = self._journal.facts(self._agent.name, self._number), endings[-1]
        left = [loose_ends.as_fact(item) for ended in endings for item in ended.loose_ends]
        facts = HandoverFacts(
            transcript=[last.transcript, self._format],
            earlier_transcripts=list(self._parts)[:-1],
            model=last.model,
            ended_with_it=[*known.get("ended_with_it", []), *left] if self._agent.history else [],
        )
        if last.worked_at:
            facts["worked_at"] = last.worked_at
        if last.gap:
            facts["history_missing"] = last.gap
        self._journal.add_facts(self._agent.name, self._number, **facts)

    def _gap(self) -> str | None:
        """What the history lacks of the conversation."""
        progress, reasons = self._store.progress, []
        files = progress.following.files
        for file in (file for file in files if not file.in_subagent):
            if not file.offset:
                reasons.append(f"{file.path} is gone, or cannot be read")
            elif file.offset < _size(file.path) and file.path == self._transcript:
                reasons.append("its last row is cut off")
        if broken := sum(file.broken_rows for file in files):
            reasons.append(f"{count(broken, 'row')} could not be read")
        if progress.conversation.unread_at is not None:
            reasons.append("some rows are in a form that shiftlog does not know")
        if progress.conversation.gap_from is not None:
            reasons.append("it is so long that, of its middle, only the owner's messages are kept")
        if not reasons:
            return None
        return (
            f"The history lacks part of the adopted conversation, {self._transcript}: {'; '.join(reasons)}."
        )

    def _save(self, builder: EventBuilder) -> None:
        """Save the events, and not the tokens: those were spent before there was an agent."""
        progress, kept = self._store.progress, list[Event]()
        offsets = {file.path: file.offset for file in progress.following.files}
        unread = sum(_size(path) - offsets.get(path, 0) for path in {*self._parts, *offsets})
        for event in builder.events if self._agent.history else ():
            if fitting := within_limits(event, 2 * progress.size) if unread > LATEST else event:
                kept.append(fitting)
            elif event.kind is not Kind.ACTION:
                progress.conversation.gap_from = progress.conversation.gap_from or event.at
        self._store.save(kept, [], [])

    def _new_builder(self) -> EventBuilder:
        to_keep = mask if self._agent.history else wording.only_the_tag
        return EventBuilder(self._store.progress.conversation, self._tools, (), to_keep, self._was_typed)

    def _was_typed(self, text: str, since: float) -> bool:
        with suppress(OSError, *UNREADABLE):
            return self._has_typed_log and self._reader.was_typed(self._typed_log, text, since)
        return False


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0
