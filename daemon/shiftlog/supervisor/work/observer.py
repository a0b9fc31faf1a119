"""Carries out Look: reads the notes, then the chat. It answers whatever goes wrong."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from shiftlog.config import secrets
from shiftlog.harness import wrappers
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.masking.masker import mask
from shiftlog.messages import drafts, hook_mail, steps
from shiftlog.messages.verdict import Verdict, judge
from shiftlog.notes import hold
from shiftlog.platform import host
from shiftlog.service.system import System
from shiftlog.shift.events import Exited, NotesReading, Seen
from shiftlog.shift.model import ENDING, WATCHED
from shiftlog.shift.state import State
from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.work import shift_chat
from shiftlog.supervisor.work.busy_timer import BusyTimer
from shiftlog.supervisor.work.history_follower import HistoryFollower
from shiftlog.supervisor.work.notes_follower import NotesFollower
from shiftlog.supervisor.work.shift import Shift
from shiftlog.supervisor.work.shift_chat import ShiftChat
from shiftlog.system.threads import Lane
from shiftlog.terminal import processes
from shiftlog.terminal.activity import REFUSED, Activity
from shiftlog.terminal.client import how_it_ended

NOTES_PATIENCE = 2.0
LAST_LOOK_PATIENCE = 1.5
SHUTDOWN_GRACE = 2.0
WAKE_AFTER = 2.0  # of silence with no prompt
JUST_SEEN = 2.0  # a chat that is asked for notes is looked at each second
_BY_TERM = (-15, 128 + 15)
_SEE = "see the chat"


class Observer:
    def __init__(
        self,
        shift: Shift,
        chat: ShiftChat,
        notes: NotesFollower,
        history: HistoryFollower,
        busy_timer: BusyTimer,
        faults: Faults,
    ) -> None:
        self._shift, self._chat, self._notes, self._history = shift, chat, notes, history
        self._busy_timer, self._faults, self._clock = busy_timer, faults, shift.clock
        self._process_lane = Lane()
        self._seen_alive_at: float | None = None
        self._woken_after: float | None = -1.0  # the time of the last input when the chat was last woken
        self._terminated_at: float | None = None  # when it was found ended by a TERM that was not ours
        self._bad_wrapper: str | None = None  # empty once it is known that there is none

    async def look(self, state: State) -> Seen | Exited | None:
        """How the chat is, or how it ended. None only while the machine may be shutting down."""
        # Notes first: a new entry is then never paired with an "idle" from before it was written.
        notes = await self._notes.read(state, NOTES_PATIENCE)
        try:
            event = await self._chat.lane.run(partial(self._see, state, notes), shift_chat.LOOK_LIMIT)
        except Exception as error:
            self._faults.failed(_SEE, error)
            self._chat.snapshot = None
        else:
            self._faults.passed(_SEE)
            if isinstance(event, Seen):
                return replace(event, memory=await self._history.follow(state, notes))
            return await self.with_verdicts(state, event) if event else None
        with suppress(Exception):  # whether it lives can be told without its screen
            if exited := await self._process_lane.run(partial(self.exit_of, state), shift_chat.LOOK_LIMIT):
                return exited
        return Seen(state.shift, Activity.UNKNOWN, notes, memory=self._history.memory)

    def exit_of(self, state: State) -> Exited | None:
        """How the chat ended, from its holder alone. None while it lives."""
        status = self._chat.holder.status()
        if status is None or status.shift != state.shift:
            if state.phase not in ENDING and System().is_shutting_down():
                return None
            return Exited(state.shift, "was lost with its holder", killed=True)
        if status.exit is None:
            return None
        if status.exit in _BY_TERM and state.phase not in ENDING and self._may_be_shutdown():
            return None
        return Exited(state.shift, how_it_ended(status.exit), status.exit < 0)

    async def with_verdicts(self, state: State, exited: Exited) -> Exited:
        """`exited`, with what the chat's last screen shows of the messages that it was handed."""

        def last_look() -> dict[int, Verdict]:
            has_mail = self._shift.journal.inbox.messages(self._shift.name, state.shift)
            return self._verdicts(state, self._chat.look()) if has_mail else {}

        with suppress(Exception):  # each is then unknown, and its sender is told
            verdicts = await self._chat.lane.run(
                last_look, shift_chat.LOOK_LIMIT, patience=LAST_LOOK_PATIENCE
            )
            return replace(exited, verdicts=verdicts)
        return exited

    def has_vanished(self, state: State) -> bool:
        """Whether the chat is gone, and may have been for longer than a moment."""
        if state.phase not in WATCHED or state.chat.pid is None:
            return False
        was_just_seen = (
            self._seen_alive_at is not None and self._clock.awake() - self._seen_alive_at < JUST_SEEN
        )
        return not was_just_seen and host.condition(state.chat.pid, state.chat.birth) == "gone"

    def _verdicts(self, state: State, snapshot: ChatSnapshot | None) -> dict[int, Verdict]:
        shift = self._shift
        folder = shift.config.home.hook_mail(shift.name)
        return {
            message.id or 0: judge(
                message.key, snapshot, was_carried=hook_mail.was_carried(folder, message.key)
            )
            for message in shift.journal.inbox.messages(shift.name, state.shift)
        }

    def _may_be_shutdown(self) -> bool:
        """Whether a shutdown may have sent the TERM. The chats' can come just before ours."""
        self._terminated_at = self._terminated_at or self._clock.awake()
        return self._clock.awake() - self._terminated_at < SHUTDOWN_GRACE or System().is_shutting_down()

    def _see(self, state: State, notes: NotesReading | None) -> Seen | Exited | None:
        shift, began = self._shift, self._clock.awake()
        snapshot, chat, agent = self._chat.look(), self._chat.get(), shift.agent()
        if snapshot is None or chat is None or snapshot.status.exit is not None:
            return self.exit_of(state)
        self._seen_alive_at = began
        secrets.learn_again(shift.config)
        status, activity = snapshot.status, snapshot.activity
        if status.login is not None and host.login_session() not in (None, status.login):
            return Exited(
                state.shift, "belonged to an earlier login, and was ended", killed=True, by_logout=True
            )
        was_suspended = self._wake_if_need_be(snapshot)
        held = hold.current(agent.notes, agent.name, snapshot.at)
        typed = drafts.joined(status.kept.get(steps.DRAFT, ""), snapshot.box.draft)
        hook_mail.keep_only(shift.config.home.hook_mail(shift.name), {message.key for message in state.inbox})
        return Seen(
            state.shift,
            activity,
            notes,
            pid=status.pid,
            birth=host.birth(status.pid),
            can_type=snapshot.can_type and not was_suspended,
            at_rest=snapshot.at_rest,
            turn_begun=snapshot.turn_begun,
            background=snapshot.background,
            outage=snapshot.outage,
            typed_ago=None if status.typed_at is None else snapshot.since(status.typed_at),
            foot=None if activity in (Activity.IDLE, Activity.BUSY) else mask(snapshot.foot),
            draft_in_box=snapshot.box.draft is not None,
            draft_comes_back=snapshot.draft_comes_back,
            is_attached=status.attached,
            drafts=mask(typed) if typed else None,
            worked=self._busy_timer.measure(snapshot, notes.entries, self._clock.awake()) if notes else 0.0,
            hooked=snapshot.prompted_at is not None,
            new_credentials=activity in REFUSED and chat.settings.has_new_credentials(agent),
            bad_wrapper=self._find_bad_wrapper(state, chat, snapshot),
            request=snapshot.request,
            held_until=held.until if held else None,
            verdicts=self._verdicts(state, snapshot) if state.inbox else {},
        )

    def _find_bad_wrapper(self, state: State, chat: Chat, snapshot: ChatSnapshot) -> str | None:
        """What a wrapper keeps from the chat. It is found out once, when the chat has stopped after its seed.

        Without our arguments, that is at a dialog.
        """
        has_stopped = snapshot.at_rest or snapshot.activity is Activity.BLOCKED
        if self._bad_wrapper is None and has_stopped and not state.chat.seed_owed:
            self._bad_wrapper = wrappers.fault(chat, snapshot.status.pid)
        return self._bad_wrapper

    def _wake_if_need_be(self, snapshot: ChatSnapshot) -> bool:
        """Send SIGCONT to a chat that is suspended, or may think so. Returns whether it was suspended.

        After Ctrl-Z a chat takes its screen down and waits for SIGCONT, though the kernel does not stop a
        process that has no shell above it. So a chat that falls silent with no prompt is woken too, once.
        Gemini CLI leaves its prompt on screen, and only stops taking pastes.
        """
        status = snapshot.status
        suspended = host.condition(status.pid) == "suspended"
        is_silent = snapshot.at - (status.output_at or snapshot.at) > WAKE_AFTER
        is_closed = snapshot.activity is Activity.IDLE and not snapshot.can_type
        may_think_so = (snapshot.activity is Activity.UNKNOWN or is_closed) and is_silent
        if suspended or (may_think_so and self._woken_after != status.input_at):
            self._woken_after = status.input_at
            processes.wake(status.pid)
        return suspended
