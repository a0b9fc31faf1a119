"""Follows one shift's chat as it goes: its transcripts, what was sent to it, and its screen.

What is read becomes events, which store.py writes down. tracing.py says which transcript to read, and
screen_recorder.py adds what only the screen shows.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import psutil

from shiftlog.config.schema import Agent, Config
from shiftlog.harness.chat import ChatSnapshot
from shiftlog.harness.settings import ShiftSetup
from shiftlog.harness.transcripts.facts import ActionOutcome, Usage
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history import loose_ends
from shiftlog.history.conversation import LooseEnd, LooseEndKind
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.events import CLEARED, Event
from shiftlog.history.screen_recorder import ScreenRecorder
from shiftlog.history.store import Ended, Progress, ShiftStore
from shiftlog.history.tracing import Tracer
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages import sent_log, wording
from shiftlog.messages.sender import Speaker
from shiftlog.system import cancelling
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Clock


class Summary(NamedTuple):
    """What the rest of the daemon needs to know of a chat's history."""

    clears: int = 0
    compactions: int = 0
    understood: bool = False
    worked_at: float | None = None
    context: int | None = None
    window: int | None = None
    timers_set: tuple[str, ...] = ()
    replies: Mapping[str, str] = {}
    waiting_call: Event | None = None
    was_interrupted: bool = False
    is_behind: bool = False
    is_seeking: bool = False  # its transcript has not been found yet
    is_checking: bool = False  # a turn is over, and is soon to be looked for in the history
    gap: str | None = None  # what the history lacks
    has_whole_turn: bool = False


class Recorder:
    def __init__(
        self,
        config: Config,
        agent: Agent,
        frozen: ShiftSetup,
        shift: int,
        journal: Journal,
        clock: Clock,
    ) -> None:
        self._clock = clock
        self.agent = agent
        self._home, self._frozen = config.home, frozen
        self._reader = READERS.get(frozen.profile.transcript_format or "")
        self._shift = shift
        self._store = ShiftStore(config, agent.name, shift, frozen.settings.began_at, journal)
        self._tracer = Tracer(self._reader, frozen, config.home.seed_file(agent.name), clock)
        self._screen = ScreenRecorder(self._store, frozen, self._tracer.seed, config.zone, clock)
        self._at_dialog: ChatSnapshot | None = None

    @property
    def _progress(self) -> Progress:
        return self._store.progress

    def follow(self, snapshot: ChatSnapshot | None, named_by_hook: str | None, seconds: float) -> Summary:
        """Record what is new, or as much as `seconds` allow."""
        deadline = self._clock.awake() + seconds
        if snapshot and snapshot.status.exit is None:
            self._at_dialog = snapshot if snapshot.activity is Activity.BLOCKED else None
        while (
            is_behind := self._record(lambda builder: self._read(builder, snapshot, named_by_hook))
        ) and self._clock.awake() < deadline:
            cancelling.check()
        progress, conversation = self._progress, self._progress.conversation
        worked = filter(None, (conversation.worked_at, *(ended.worked_at for ended in progress.ended)))
        return Summary(
            clears=progress.clears,
            compactions=conversation.compactions,
            understood=progress.following.understood,
            worked_at=max(worked, default=None),
            context=conversation.context,
            window=conversation.window,
            timers_set=tuple(conversation.timers_set),
            waiting_call=loose_ends.waiting_at(
                conversation.calls, self._at_dialog.foot if self._at_dialog else None
            ),
            replies=dict(conversation.replies),
            was_interrupted=bool(conversation.refused)
            or any(one.event.outcome for one in conversation.calls),
            is_behind=is_behind,
            is_seeking=bool(self._frozen.settings.transcripts) and progress.following.current is None,
            is_checking=bool(progress.turns.turn and progress.turns.turn.rests_from),
            gap=self._screen.gap(),
            has_whole_turn=conversation.has_whole_turn,
        )

    def finish(self, last: ChatSnapshot | None, named_by_hook: str | None) -> None:
        """Record the end of the chat. `last` is the latest look at it, dead or alive."""
        self._tracer.seek_at_once()
        while not self._progress.is_finished and self.follow(None, named_by_hook, 1.0).is_behind:
            cancelling.check()

        def end(builder: EventBuilder) -> bool:
            self._screen.check_turns(builder, last, is_last=True)
            if not self._progress.following.understood:
                self._screen.record(builder, last, is_last=True)
            self._end_conversation(builder, self._dialog_at_the_end(last), keeps_background=False)
            self._progress.is_finished = True
            return False

        if not self._progress.is_finished:
            self._record(end)

    def claim(self, keep: Callable[[list[Ended]], None]) -> None:
        """Give the conversations that have ended to `keep`, once, in the same transaction."""
        self._store.claim(keep)

    def preview(
        self, snapshot: ChatSnapshot | None, named_by_hook: str | None
    ) -> tuple[list[Event], list[LooseEnd]]:
        """What would be added to the history if the chat ended now.

        Nothing is written, so a command may ask.
        """
        builder = self._new_builder()
        if self._progress.is_finished or not self.agent.history:
            return [], []
        while self._read(builder, snapshot, named_by_hook):
            pass
        dialog = builder.clean(snapshot.foot) if snapshot and snapshot.activity is Activity.BLOCKED else None
        unfinished = loose_ends.tie_up(
            builder, self._clock.wall(), dialog, keeps_background=False, is_preview=True
        )
        return [replace(event, shift=self._shift) for event in builder.events], unfinished

    # Reading

    def _read(self, builder: EventBuilder, snapshot: ChatSnapshot | None, named_by_hook: str | None) -> bool:
        """Read one batch, and return whether there is more."""
        progress, following = self._progress, self._progress.following
        is_new_name = named_by_hook is not None and named_by_hook != progress.named_by_hook
        if is_new_name and self._continues_in(named_by_hook or ""):
            following.turn_to(named_by_hook or "")
            progress.named_by_hook, is_new_name = named_by_hook, False
        self._tracer.seek(following)
        # These are asked first, so that the transcript's last rows are not missed.
        successor = self._tracer.successor(following, snapshot, named_by_hook)
        has_left = not successor and (is_new_name or self._tracer.has_left(progress, snapshot))
        facts, has_more = following.read(self._reader, self._clock.wall()) if self._reader else ([], False)
        self._read_sent(builder)  # after the rows, since a message is logged before it is typed
        for item in facts:
            if item.at >= progress.skip_before:
                builder.take(item)
            elif isinstance(item.fact, Usage):
                builder.conversation.tokens.is_continued = True
        if successor and not has_more:
            following.go_on_in(successor)
            progress.named_by_hook = named_by_hook
            return True
        if has_left and not has_more:
            builder.remark(self._clock.wall(), CLEARED)
            on_their_way, builder.conversation.sent = builder.conversation.sent, []  # to the next one
            self._end_conversation(
                builder, None, keeps_background=self._frozen.profile.clear_keeps_background
            )
            builder.conversation.sent = on_their_way
            progress.clears += 1
            following.spent_mark = self._tracer.mark()
            return is_new_name
        if snapshot and snapshot.status.exit is None:
            if not has_more:
                self._screen.check_turns(builder, snapshot)
            _end_dead_jobs(builder)
            self._screen.see(builder, snapshot)
        return has_more

    def _continues_in(self, transcript: str) -> bool:
        current = self._progress.following.current
        return current is None or os.path.basename(current) == os.path.basename(transcript)

    def _read_sent(self, builder: EventBuilder) -> None:
        progress, conversation = self._progress, builder.conversation
        sent, progress.sent_offset = sent_log.read(self._home.sent_log(self.agent.name), progress.sent_offset)
        for at, key, by, typed, name, text in sent:
            if typed is None:
                conversation.sent = [item for item in conversation.sent if item.handle != key]
            elif key.startswith(sent_log.BY_HOOK):
                builder.message(at, builder.clean(typed), Speaker(by), LooseEnd(LooseEndKind.QUEUED, typed))
            elif key != progress.sent_key:
                words, around = builder.clean(text or typed), builder.clean(typed) if text else ""
                item = LooseEnd(LooseEndKind.QUEUED, words, Speaker(by), key, at, name, around)
                if self._reader and typed.startswith(("/", "!")):
                    conversation.commands_sent = [item, *conversation.commands_sent[:9]]
                else:
                    conversation.sent.append(item)
                    self._screen.expect_echo(typed)
            progress.sent_key = key if typed else ""

    # The end of a conversation

    def _dialog_at_the_end(self, last: ChatSnapshot | None) -> str | None:
        """The dialog that the chat was at, if it is certain that nobody answered it."""
        seen = self._at_dialog or (last if last and last.activity is Activity.BLOCKED else None)
        if seen and last and last.status.input_at == seen.status.input_at:
            return seen.foot
        return None

    def _end_conversation(self, builder: EventBuilder, dialog: str | None, *, keeps_background: bool) -> None:
        progress, conversation = self._progress, builder.conversation
        unfinished = loose_ends.tie_up(
            builder, self._clock.wall(), dialog and builder.clean(dialog), keeps_background=keeps_background
        )
        used = None
        if conversation.context is not None:
            used = {
                "input": conversation.tokens_read,
                "output": conversation.tokens_written,
                "context": conversation.context,
            }
        unfinished = unfinished if self.agent.history else []
        transcript, gap = progress.following.current, self._screen.gap()
        progress.ended.append(
            Ended(
                transcript,
                conversation.model,
                conversation.worked_at,
                used,
                unfinished,
                gap,
                progress.following.earlier,
            )
        )
        conversation.gap_from = progress.turns.turn = None
        conversation.has_whole_turn, progress.following.earlier = False, []
        conversation.worked_at = conversation.context = progress.following.current = None
        conversation.tokens_read = conversation.tokens_written = 0

    # Each round of reading

    def _new_builder(self) -> EventBuilder:
        notes, name = self._frozen.settings.notes, self.agent.name
        own_files = (
            notes,
            os.path.realpath(notes),
            self._home.seed_file(name),
            self._home.catch_up_file(name),
        )
        to_keep = mask if self.agent.history else wording.only_the_tag
        return EventBuilder(
            self._progress.conversation,
            self._frozen.profile.tools,
            tuple(map(str, own_files)),
            to_keep,
            partial(self._tracer.was_typed, self._progress.following),
        )

    def _record(self, read: Callable[[EventBuilder], bool]) -> bool:
        builder = self._new_builder()
        try:
            has_more = read(builder)
            self._store.save(builder.events if self.agent.history else [], builder.usage, builder.costs)
        except BaseException:
            self._store.reload()
            raise
        return has_more


def _end_dead_jobs(builder: EventBuilder) -> None:
    """End each background job that is known only by its process, once that has gone."""
    for opened in list(builder.conversation.calls):
        process = re.fullmatch(r"pid (\d+)", opened.handle or "")
        if process and not psutil.pid_exists(int(process[1])):
            builder.end_call(opened, ActionOutcome.UNKNOWN, "It has ended, and the harness did not say how.")
