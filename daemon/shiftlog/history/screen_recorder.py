"""Adds to the history what only a chat's screen shows, and the screen itself where the transcript fails."""

from collections.abc import Callable
from datetime import tzinfo

from shiftlog.harness.chat import TURN_DELAY, ChatSnapshot
from shiftlog.harness.settings import ShiftSetup
from shiftlog.harness.transcripts.facts import Role
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.history import gaps, screens
from shiftlog.history.event_builder import EventBuilder
from shiftlog.history.events import REFUSED, Event, Kind
from shiftlog.history.store import ShiftStore
from shiftlog.messages import steps
from shiftlog.messages.sender import Speaker
from shiftlog.messages.verdict import Verdict, judge
from shiftlog.terminal.activity import Activity
from shiftlog.text import patterns
from shiftlog.times import local_time
from shiftlog.times.clock import Clock

TRANSCRIPT_WAIT = 60.0  # with none that can be read by then, the screen is recorded instead


class ScreenRecorder:
    def __init__(
        self, store: ShiftStore, frozen: ShiftSetup, seed: Callable[[], str], tz: tzinfo, clock: Clock
    ) -> None:
        self._store, self._frozen, self._seed, self._tz, self._clock = store, frozen, seed, tz, clock
        self._has_reader = frozen.profile.transcript_format in READERS
        self._lines_scrolled = 0
        self._echoes: list[str] = []
        self._refused_after: float | None = None  # the time of the last input, while a refusal is on show

    def expect_echo(self, typed: str) -> None:
        """The chat will show this message, which is then no news."""
        self._echoes = [*self._echoes[-5:], typed]

    def see(self, builder: EventBuilder, snapshot: ChatSnapshot) -> None:
        """Take in a look at a live chat."""
        conversation, profile = builder.conversation, self._frozen.profile
        if profile.queued and snapshot.box.shown:
            queued = patterns.search(profile.queued, snapshot.screen)
            conversation.queue_on_screen = (
                [builder.clean(" ".join(text.split())) for text in queued.captures(1)] if queued else []
            )
        has_waited = self._clock.wall() - self._frozen.settings.began_at > TRANSCRIPT_WAIT
        has_none = not self._has_reader or (has_waited and not self._store.progress.following.understood)
        if has_none and snapshot.turn_begun:
            self.record(builder, snapshot)
        self._note_refusal(builder, snapshot)

    def check_turns(
        self, builder: EventBuilder, snapshot: ChatSnapshot | None, *, is_last: bool = False
    ) -> None:
        """Fall back on the screen for a turn that the transcript has not given, and remark on the gap."""
        progress, conversation = self._store.progress, builder.conversation
        following, settings = progress.following, self._frozen.settings
        if not self._has_reader or (settings.wrapper and not following.files):  # it may be out of reach
            return
        turn, since = None, conversation.unread_at
        # Between a turn and its queue a chat looks idle for a moment, and it may end just then.
        if snapshot and not (is_last and conversation.all_queued):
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
            self.record(builder, snapshot, is_last=is_last)
            conversation.unread_at = None
        elif turn and snapshot:
            self._new_on_screen(builder, snapshot)  # all of which the history has
            conversation.has_whole_turn = True
        if since is not None and conversation.gap_from is None:
            conversation.gap_from = since
            builder.remark(self._clock.wall(), self.gap() or "")

    def gap(self) -> str | None:
        if (since := self._store.progress.conversation.gap_from) is None:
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

    def record(self, builder: EventBuilder, snapshot: ChatSnapshot | None, *, is_last: bool = False) -> None:
        """Record what was sent and what was shown. With no transcript, that is all that there is to go by."""
        conversation = builder.conversation
        unheard = [
            item
            for item in conversation.sent
            if (snapshot and _is_in_doubt(item.handle, snapshot))
            or (is_last and any(map(item.is_shown_as, conversation.all_queued)))
        ]
        for item in conversation.sent:
            if item not in unheard:
                builder.message(item.at, item.text, item.by, item)
        conversation.sent, conversation.request = unheard, None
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
        new = screens.news(self._store.progress.screen, shown, [self._seed(), *self._echoes])
        rows = sum(bool(line.strip()) for line in snapshot.screen.split("\n"))
        self._store.progress.screen, self._lines_scrolled = shown[-rows:], snapshot.lines_scrolled
        return new


def _is_in_doubt(key: str, snapshot: ChatSnapshot) -> bool:
    """Whether this is the message that was typed last, and nothing shows yet that the chat took it."""
    return steps.last_pasted(snapshot.status) == key and judge(key, snapshot) is not Verdict.DELIVERED
