"""Follows one shift's chat as it goes: its transcripts, what was sent to it, and its screen.

What is read becomes events, which store.py writes down.
"""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import psutil

from shiftlog.config.schema import Agent, Config
from shiftlog.harness.chat import TURN_DELAY, ChatSnapshot
from shiftlog.harness.settings import ShiftSetup
from shiftlog.harness.transcripts.facts import ActionOutcome, LiveChat, Role, Usage
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history import gaps, loose_ends, screens
from shiftlog.history.conversation import LooseEnd, LooseEndKind
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.events import CLEARED, REFUSED, Event, Kind
from shiftlog.history.following import UNREADABLE
from shiftlog.history.store import Ended, Progress, ShiftStore
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages import sent_log, steps, wording
from shiftlog.messages.sender import Speaker
from shiftlog.messages.verdict import Verdict, judge
from shiftlog.system import cancelling
from shiftlog.terminal.activity import Activity
from shiftlog.text import patterns
from shiftlog.times import local_time
from shiftlog.times.clock import Clock

SEEK_EVERY = 2.0
TRANSCRIPT_WAIT = 60.0  # with none that can be read by then, the screen is recorded instead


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
        self._home, self._tz, self._frozen = config.home, config.zone, frozen
        self._reader = READERS.get(frozen.profile.transcript_format or "")
        self._shift = shift
        self._store = ShiftStore(config, agent.name, shift, frozen.settings.began_at, journal)
        self._sought_at = float("-inf")
        self._lines_scrolled = 0
        self._echoes: list[str] = []
        self._at_dialog: ChatSnapshot | None = None
        self._refused_after: float | None = None  # the time of the last input, while a refusal is on show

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
            gap=self._gap(),
            has_whole_turn=conversation.has_whole_turn,
        )

    def finish(self, last: ChatSnapshot | None, named_by_hook: str | None) -> None:
        """Record the end of the chat. `last` is the latest look at it, dead or alive."""
        self._sought_at = float("-inf")
        while not self._progress.is_finished and self.follow(None, named_by_hook, 1.0).is_behind:
            cancelling.check()

        def end(builder: EventBuilder) -> bool:
            self._check_turns(builder, last, is_last=True)
            if not self._progress.following.understood:
                self._read_screen(builder, last, is_last=True)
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
        self._seek()
        # These are asked first, so that the transcript's last rows are not missed.
        successor = self._successor(snapshot, named_by_hook)
        has_left = not successor and (is_new_name or self._has_left(snapshot))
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
            on_their_way, builder.conversation.sent = (
                builder.conversation.sent,
                [],
            )  # to the next conversation
            self._end_conversation(
                builder, None, keeps_background=self._frozen.profile.clear_keeps_background
            )
            builder.conversation.sent = on_their_way
            progress.clears += 1
            following.spent_mark = self._seed().partition("\n")[0]
            return is_new_name
        if snapshot and snapshot.status.exit is None:
            if not has_more:
                self._check_turns(builder, snapshot)
            self._read_live_chat(builder, snapshot)
        return has_more

    def _continues_in(self, transcript: str) -> bool:
        current = self._progress.following.current
        return current is None or os.path.basename(current) == os.path.basename(transcript)

    def _successor(self, snapshot: ChatSnapshot | None, named_by_hook: str | None) -> str | None:
        following = self._progress.following
        if self._reader and following.current:
            with suppress(OSError, *UNREADABLE):
                path = self._reader.successor(
                    following.current, named_by_hook, snapshot.own_status if snapshot else {}
                )
                return path if all(file.path != path for file in following.files) else None
        return None

    def _was_typed(self, text: str, since: float) -> bool:
        if self._reader and (transcript := self._progress.following.current):
            with suppress(OSError, *UNREADABLE):
                return self._reader.was_typed(transcript, text, since)
        return False

    def _seek(self) -> None:
        following, settings = self._progress.following, self._frozen.settings
        is_lost = following.current is None or not os.path.exists(following.current)
        if is_lost and settings.transcripts and self._clock.awake() - self._sought_at > SEEK_EVERY:
            mark = self._seed().partition("\n")[0]
            if mark not in ("", following.spent_mark) and (
                path := following.find(settings.transcripts, settings.began_at, mark)
            ):
                following.turn_to(path)
            self._sought_at = self._clock.awake()

    def _seed(self) -> str:
        with suppress(OSError):
            return self._home.seed_file(self.agent.name).read_text(encoding="utf-8")
        return ""

    def _has_left(self, snapshot: ChatSnapshot | None) -> bool:
        following = self._progress.following
        if not (self._reader and following.current and snapshot and snapshot.status.exit is None):
            return False
        if self._progress.named_by_hook == following.current and self._frozen.profile.hooks_tell_of_clear:
            return False
        last_row_at = following.last_row_at
        chat = LiveChat(
            snapshot.at,
            snapshot.status.pid,
            snapshot.own_status,
            snapshot.screen,
            snapshot.status.input_at or 0.0,
            last_row_at,
        )
        with suppress(OSError, *UNREADABLE):
            return last_row_at > 0 and self._reader.has_left(following.current, chat)
        return False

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
                    self._echoes = [*self._echoes[-5:], typed]
            progress.sent_key = key if typed else ""

    def _read_live_chat(self, builder: EventBuilder, snapshot: ChatSnapshot) -> None:
        conversation, profile = builder.conversation, self._frozen.profile
        for opened in list(conversation.calls):
            process = re.fullmatch(r"pid (\d+)", opened.handle or "")
            if process and not psutil.pid_exists(int(process[1])):
                builder.end_call(
                    opened, ActionOutcome.UNKNOWN, "It has ended, and the harness did not say how."
                )
        if profile.queued and snapshot.box.shown:
            queued = patterns.search(profile.queued, snapshot.screen)
            conversation.queue_on_screen = (
                [builder.clean(" ".join(text.split())) for text in queued.captures(1)] if queued else []
            )
        has_waited = self._clock.wall() - self._frozen.settings.began_at > TRANSCRIPT_WAIT
        has_none = self._reader is None or (has_waited and not self._progress.following.understood)
        if has_none and snapshot.turn_begun:
            self._read_screen(builder, snapshot)
        self._note_refusal(builder, snapshot)

    def _check_turns(
        self, builder: EventBuilder, snapshot: ChatSnapshot | None, *, is_last: bool = False
    ) -> None:
        """Fall back on the screen for a turn that the transcript has not given, and remark on the gap."""
        progress, conversation = self._progress, builder.conversation
        following, settings = progress.following, self._frozen.settings
        if self._reader is None or (settings.wrapper and not following.files):  # it may be out of reach
            return
        turn, since = None, conversation.unread_at
        if snapshot:
            taken = (item.at for item in conversation.sent if not _is_in_doubt(item.handle, snapshot))
            look = gaps.Look(
                snapshot.at,
                snapshot.activity,
                snapshot.status.input_at or 0.0,
                snapshot.prompted_at or 0.0,
                max(taken, default=0.0),
                following.idle_row_at,
                self._frozen.profile.shows_turns,
            )
            turn = progress.turns.see(look, is_last=is_last)
            is_sought = following.current is None and not is_last
            if turn and is_sought and snapshot.since(turn.rests_from or 0.0) < TRANSCRIPT_WAIT:
                progress.turns.turn = turn
                return
            if turn and gaps.is_lacking(turn, look, conversation):
                since = max(turn.since, settings.began_at)
        is_settled = snapshot and snapshot.at_rest and progress.turns.turn is None
        if since is not None and (is_settled or is_last):
            self._read_screen(builder, snapshot, is_last=is_last)
            conversation.unread_at = None
        elif turn and snapshot:
            self._new_on_screen(builder, snapshot)  # all of which the history has
            conversation.has_whole_turn = True
        if since is not None and conversation.gap_from is None:
            conversation.gap_from = since
            builder.remark(self._clock.wall(), self._gap() or "")

    def _gap(self) -> str | None:
        if (since := self._progress.conversation.gap_from) is None:
            return None
        return (
            f"From {local_time.stamp(since, self._tz)} on, the chat's transcript could not all be read. "
            "The history may lack messages, replies and actions, and has what the screen showed instead."
        )

    def _note_refusal(self, builder: EventBuilder, snapshot: ChatSnapshot) -> None:
        """Remark on each turn that is refused. The last error stays on show for a moment into the next."""
        input_at = snapshot.status.input_at or 0.0
        if snapshot.activity is not Activity.FAILING or snapshot.outage:
            self._refused_after = None
        elif self._refused_after is None or (
            self._refused_after != input_at and snapshot.since(input_at) > TURN_DELAY
        ):
            self._refused_after = input_at
            builder.remark(self._clock.wall(), REFUSED)

    def _read_screen(
        self, builder: EventBuilder, snapshot: ChatSnapshot | None, *, is_last: bool = False
    ) -> None:
        """Record what was sent and what was shown. With no transcript, that is all that there is to go by."""
        conversation = builder.conversation
        in_doubt = [item for item in conversation.sent if snapshot and _is_in_doubt(item.handle, snapshot)]
        for item in conversation.sent:
            if item not in in_doubt:
                builder.message(item.at, item.text, item.by, item)
        conversation.sent, conversation.request = in_doubt, None
        if snapshot is None or (snapshot.activity is Activity.BUSY and not is_last):
            return
        if new := self._new_on_screen(builder, snapshot):
            builder.reply(Event(self._clock.wall(), Kind.REPLY, Speaker.AGENT, new, role=Role.SCREEN))

    def _new_on_screen(self, builder: EventBuilder, snapshot: ChatSnapshot) -> str:
        """What has been shown since this was last asked."""
        scrolled = snapshot.scrolled[
            max(0, len(snapshot.scrolled) - (snapshot.lines_scrolled - self._lines_scrolled)) :
        ]
        shown = builder.clean("\n".join(filter(str.strip, [*scrolled, *snapshot.screen.split("\n")]))).split(
            "\n"
        )
        new = screens.news(self._progress.screen, shown, [self._seed(), *self._echoes])
        rows = sum(bool(line.strip()) for line in snapshot.screen.split("\n"))
        self._progress.screen, self._lines_scrolled = shown[-rows:], snapshot.lines_scrolled
        return new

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
        transcript, gap = progress.following.current, self._gap()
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
            self._was_typed,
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


def _is_in_doubt(key: str, snapshot: ChatSnapshot) -> bool:
    """Whether this is the message that was typed last, and nothing shows yet that the chat took it."""
    return steps.last_pasted(snapshot.status) == key and judge(key, snapshot) is not Verdict.DELIVERED
