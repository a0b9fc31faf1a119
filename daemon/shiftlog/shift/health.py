"""Looking after a chat between handovers: questions, logouts, and reminders to write."""

from math import inf

from shiftlog.shift.events import Seen
from shiftlog.shift.model import Activity, Message, Receipt
from shiftlog.shift.move import Move

# A chat looks idle for an instant before each turn, and signals a question before it has drawn it.
STEADY = 0.9


def watch(move: Move, seen: Seen) -> None:
    if seen.activity is not Activity.BLOCKED:
        move.clear("The question has been answered.", "blocked")
    elif seen.steady_for >= STEADY and not is_attended(move, seen):
        move.alert("blocked", f"The chat is waiting for a person. Its screen:\n{seen.question}")
    state = move.state
    if seen.activity is Activity.LOGGED_OUT:
        move.alert("logged-out", "The chat is logged out, or its key was refused. Attach to it and log in.")
    elif "logged-out" in state.troubles and seen.activity is Activity.IDLE and seen.steady_for >= STEADY:
        move.clear("The chat is logged in again.", "logged-out")
        if (
            state.arrival
            and state.arrival.receipt is Receipt.MISSING
            and not state.outbox
            and not state.departure
        ):
            move.send(Message.SIGN)
    if not state.seed_owed and (not state.crashes or move.passed(state.began + move.limits.healthy_after)):
        move.set(crashes=0)
        move.clear("The agent is running again.", "failed", "crashed")


def remind(move: Move, seen: Seen) -> None:
    """At most once for each entry, so that a chat which ignores it is not nagged."""
    state, entries = move.state, seen.notes.entries
    if entries == state.reminded_at:
        return
    if state.outbox is Message.NOTE:
        move.set(outbox=None)
    elif not state.outbox and seen.worked >= (move.limits.remind_after or inf):
        move.set(outbox=Message.NOTE, reminded_at=entries, reminders=state.reminders + 1)


def may_send(move: Move, seen: Seen) -> bool:
    """A reminder can wait for the person. One that goes through a hook is in nobody's way."""
    if move.state.outbox is Message.NOTE:
        return seen.hooked or (seen.can_type and not seen.draft and not is_attended(move, seen))
    return seen.can_type


def is_attended(move: Move, seen: Seen) -> bool:
    return seen.typed_ago is not None and seen.typed_ago < move.limits.quiet_for
