"""Looking after a chat between handovers: questions, logouts, and reminders to write."""

from math import inf

from shiftlog.shift.events import Seen
from shiftlog.shift.model import Activity, Message, Receipt
from shiftlog.shift.transition import Transition

# A chat looks idle for an instant before each turn, and signals a question before it has drawn it.
STEADY = 0.9


def watch(step: Transition, seen: Seen) -> None:
    if seen.activity is not Activity.BLOCKED:
        step.clear("The question has been answered.", "blocked")
    elif seen.steady_for >= STEADY and not is_attended(step, seen):
        step.alert("blocked", f"The chat is waiting for a person. Its screen:\n{seen.question}")
    state = step.state
    if seen.activity is Activity.LOGGED_OUT:
        step.alert("logged-out", "The chat is logged out, or its key was refused. Attach to it and log in.")
    elif "logged-out" in state.troubles and seen.activity is Activity.IDLE and seen.steady_for >= STEADY:
        step.clear("The chat is logged in again.", "logged-out")
        if (
            state.arrival
            and state.arrival.receipt is Receipt.MISSING
            and not state.outbox
            and not state.departure
        ):
            step.send(Message.SIGN)
    if not state.seed_owed and (not state.crashes or step.passed(state.began + step.limits.healthy_after)):
        step.set(crashes=0)
        step.clear("The agent is running again.", "failed", "crashed")


def remind(step: Transition, seen: Seen) -> None:
    """At most once for each entry, so that a chat which ignores it is not nagged."""
    state, entries = step.state, seen.notes.entries
    if entries == state.reminded_at:
        return
    if state.outbox is Message.NOTE:
        step.set(outbox=None)
    elif not state.outbox and seen.worked >= (step.limits.remind_after or inf):
        step.set(outbox=Message.NOTE, reminded_at=entries, reminders=state.reminders + 1)


def may_send(step: Transition, seen: Seen) -> bool:
    """A reminder can wait for the person. One that goes through a hook is in nobody's way."""
    if step.state.outbox is Message.NOTE:
        return seen.hooked or (seen.can_type and not seen.draft and not is_attended(step, seen))
    return seen.can_type


def is_attended(step: Transition, seen: Seen) -> bool:
    return seen.typed_ago is not None and seen.typed_ago < step.limits.quiet_for
