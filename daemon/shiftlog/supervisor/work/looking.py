"""Look: the notes, then the chat. Whatever goes wrong, it answers."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from shiftlog.harness import box, delivery, wrappers
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.messages import hook_mail
from shiftlog.messages.message import Message, Route
from shiftlog.notes import hold
from shiftlog.platform import host
from shiftlog.service.system import System
from shiftlog.shift.events import Exited, NotesReading, Seen
from shiftlog.shift.model import ENDING, REFUSED, WATCHED, Activity
from shiftlog.shift.state import State
from shiftlog.supervisor.work import recording
from shiftlog.supervisor.work.context import ShiftContext
from shiftlog.terminal import processes
from shiftlog.terminal.client import HolderStatus, how_it_ended

LOOK_LIMIT = 12.0
NOTES_PATIENCE = 2.0
SHUTDOWN_GRACE = 2.0
WAKE_AFTER = 2.0  # of silence with no prompt
JUST_SEEN = 2.0  # a chat that is asked for notes is looked at each second
_BY_TERM = (-15, 128 + 15)
_SEE = "see the chat"


async def look(shift: ShiftContext, state: State) -> Seen | Exited | None:
    """None only while the machine may be shutting down."""
    # Notes first: a new entry is then never paired with an "idle" from before it was written.
    notes = await shift.read_notes(state, NOTES_PATIENCE)
    try:
        event = await shift.chat_lane.run(partial(_see, shift, state, notes), LOOK_LIMIT)
    except Exception as error:
        shift.faults.failed(_SEE, error)
        shift.snapshot = None
    else:
        shift.faults.passed(_SEE)
        if isinstance(event, Seen):
            return replace(event, memory=await recording.follow(shift, state, notes))
        return event
    with suppress(Exception):  # whether it lives can be told without its screen
        if exited := await shift.process_lane.run(partial(exit_of, shift, state), LOOK_LIMIT):
            return exited
    return Seen(state.shift, Activity.UNKNOWN, notes, memory=shift.memory)


def exit_of(shift: ShiftContext, state: State) -> Exited | None:
    """How the chat ended, from its holder alone. None while it lives."""
    status = shift.holder.status()
    if status is None or status.shift != state.shift:
        if state.phase not in ENDING and System().is_shutting_down():
            return None
        return Exited(state.shift, "was lost with its holder", killed=True)
    if status.exit is None:
        return None
    if status.exit in _BY_TERM and state.phase not in ENDING and _may_be_shutdown(shift):
        return None
    return Exited(state.shift, how_it_ended(status.exit), status.exit < 0, _taken(shift, state, status))


def has_vanished(shift: ShiftContext, state: State) -> bool:
    """Whether the chat is gone, and may have been for longer than a moment."""
    if state.phase not in WATCHED or state.chat.pid is None:
        return False
    was_just_seen = shift.seen_alive_at is not None and time.monotonic() - shift.seen_alive_at < JUST_SEEN
    return not was_just_seen and host.condition(state.chat.pid, state.chat.birth) == "gone"


def _taken(shift: ShiftContext, state: State, status: HolderStatus) -> dict[int, bool]:
    """Whether the chat took each message that was handed to it."""
    messages = shift.journal.inbox.messages(shift.name, state.shift)
    return {
        message.id or 0: _has_taken(shift, status, message) for message in messages if message.handed_over
    }


def _may_be_shutdown(shift: ShiftContext) -> bool:
    """At a shutdown the chats' TERM can come just before ours. The next daemon then records a reboot."""
    shift.terminated_at = shift.terminated_at or time.monotonic()
    return time.monotonic() - shift.terminated_at < SHUTDOWN_GRACE or System().is_shutting_down()


def snapshot_of(shift: ShiftContext) -> ChatSnapshot | None:
    """None if this shift has no holder. Raises OSError if it has one that does not answer."""
    if (chat := shift.chat()) is None:
        return None
    try:
        snapshot = chat.look_once()
    except OSError:
        if shift.holder.status() is None:
            return None
        raise
    if snapshot.status.shift != shift.number:
        return None
    shift.snapshot = snapshot
    return snapshot


def _see(shift: ShiftContext, state: State, notes: NotesReading | None) -> Seen | Exited | None:
    began = time.monotonic()
    snapshot, chat, agent = snapshot_of(shift), shift.chat(), shift.agent()
    if snapshot is None or chat is None or snapshot.status.exit is not None:
        return exit_of(shift, state)
    shift.seen_alive_at = began
    status, activity = snapshot.status, snapshot.activity
    if status.login is not None and host.login_session() not in (None, status.login):
        how = "belonged to an earlier login, and was ended"
        return Exited(state.shift, how, killed=True, taken=_taken(shift, state, status), by_logout=True)
    was_suspended = _wake_if_need_be(shift, snapshot)
    held = hold.current(agent.notes, agent.name, time.time())
    drafts = box.with_draft(status.kept.get("draft", ""), snapshot.box.draft)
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
        typed_ago=None if status.typed_at is None else abs(time.time() - status.typed_at),
        foot=None if activity in (Activity.IDLE, Activity.BUSY) else shift.redact(snapshot.foot),
        draft_in_box=snapshot.box.draft is not None,
        drafts=shift.redact(drafts) if drafts else None,
        worked=shift.busy_timer.measure(snapshot, notes.entries) if notes else 0.0,
        hooked=chat.events.prompted_at is not None,
        new_credentials=activity in REFUSED and chat.settings.has_new_credentials(agent),
        bad_wrapper=_bad_wrapper(shift, state, chat, snapshot),
        held_until=held.until if held else None,
        taken=frozenset(
            message.id or 0
            for message in state.inbox
            if message.handed_over
            and _has_taken(shift, status, message)
            and _has_left_the_box(chat, snapshot, message)
        ),
    )


def _bad_wrapper(shift: ShiftContext, state: State, chat: Chat, snapshot: ChatSnapshot) -> str | None:
    """Found out once, when the chat has stopped after its seed.

    Without our arguments, that is at a dialog.
    """
    has_stopped = snapshot.at_rest or snapshot.activity is Activity.BLOCKED
    if shift.bad_wrapper is None and has_stopped and not state.chat.seed_owed:
        shift.bad_wrapper = wrappers.fault(chat, snapshot.status.pid)
    return shift.bad_wrapper


def _has_taken(shift: ShiftContext, status: HolderStatus, message: Message) -> bool:
    if message.handed_over is Route.HOOK:
        return hook_mail.was_carried(shift.config.home.hook_mail(shift.name), message.key)
    return delivery.was_read(status, message.key)


def _has_left_the_box(chat: Chat, snapshot: ChatSnapshot, message: Message) -> bool:
    """A screen that is caught in the middle of a redraw shows no box, and proves nothing."""
    is_drawn = snapshot.box.shown or not chat.profile.box or snapshot.activity is not Activity.UNKNOWN
    return is_drawn and not delivery.is_in_box(snapshot, message.key)


def _wake_if_need_be(shift: ShiftContext, snapshot: ChatSnapshot) -> bool:
    """Send SIGCONT to a chat that is suspended, or may think so. Returns whether it was suspended.

    After Ctrl-Z a chat takes its screen down and waits for SIGCONT, though the kernel does not stop a
    process that has no shell above it. So a chat that falls silent with no prompt is woken too, once.
    """
    status = snapshot.status
    suspended = host.condition(status.pid) == "suspended"
    silent = time.time() - (status.output_at or time.time()) > WAKE_AFTER
    if suspended or (
        snapshot.activity is Activity.UNKNOWN and silent and shift.woken_after != status.input_at
    ):
        shift.woken_after = status.input_at
        processes.wake(status.pid)
    return suspended
