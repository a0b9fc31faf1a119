"""From a handover falling due to its turn coming (steps 1 and 2)."""

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.shift.effects import Missed
from shiftlog.shift.events import Admitted, Due, HandoverNeeded, Seen, Tick
from shiftlog.shift.model import Phase, Reason
from shiftlog.shift.transition import Transition
from shiftlog.terminal.activity import Activity

CHECK_LIMIT = 60.0
QUEUE_LIMIT = 12 * 3600.0
HOLD_LIMIT = 24 * 3600.0  # however often a hold is renewed
REPEAT_PAUSE = 600.0  # a cause that a new chat does not cure must not become a restart loop


def slot_came(step: Transition, event: Due) -> None:
    state = step.state
    if state.has_had(event.slot):
        return  # the clock was set back, or the scheduler repeated itself
    state.due.last_slot_at = event.slot
    for slot in event.passed:
        step.do(Missed(slot, "the daemon was down or the machine asleep"))
    if state.chat.began_at is not None and state.chat.began_at > event.slot:
        step.do(Missed(event.slot, "a new chat began after it"))
    elif state.phase is Phase.RUNNING:
        _fall_due(step, Reason.SCHEDULE)
    elif state.public == "handover" or state.phase is Phase.QUEUED:
        step.do(Missed(event.slot, "a handover was already under way"))
    else:
        doing = "in backoff" if state.phase is Phase.BACKOFF else state.public
        step.do(Missed(event.slot, f"the agent was {doing}"))


def needed(step: Transition, event: HandoverNeeded) -> None:
    """Call for a handover, unless the same has just been tried."""
    state = step.state
    outgrown_again = (
        event.reason in (Reason.CONTEXT, Reason.MEMORY)
        and state.arrival
        and state.arrival.reason is event.reason
    )
    just_tried = outgrown_again or IncidentKind.CANNOT_START in state.incidents
    if not just_tried or step.passed(max(state.chat.began, state.due.since or 0.0) + REPEAT_PAUSE):
        _fall_due(step, event.reason)


def _fall_due(step: Transition, reason: Reason) -> None:
    step.state.due.reason, step.state.due.since = reason, step.now.awake
    step.enter(Phase.WAITING, step.limits.defer_limit)


def look_for_quiet(step: Transition, seen: Seen) -> None:
    """Join the queue once the chat is quiet, and leave it again if the chat comes back to life."""
    state = step.state
    if state.due.reason is None or state.due.reason.is_an_order:
        return
    state.due.held_until = seen.held_until
    patience = (state.due.since or 0.0) + step.limits.defer_limit - step.now.awake
    why = None
    if _held_for(step) > 0:
        why = "it is on hold"
    elif patience > 0 and seen.typed_ago is not None and seen.typed_ago < step.limits.quiet_for:
        why = "someone is typing"
    elif patience > 0 and (seen.activity is Activity.BUSY or seen.background):
        why = "a background job is running" if seen.background else "the chat is busy"
    if why is None and state.phase is Phase.WAITING:
        queue(step)
    elif why and state.phase is Phase.QUEUED:
        step.enter(Phase.WAITING, max(patience, 1.0), why)
    elif why:
        state.detail = why


def waited_long_enough(step: Transition, _: Tick) -> None:
    if (held_for := _held_for(step)) > 0:
        step.state.timers.deadline = step.after(max(held_for, 0.1))
    else:
        queue(step)


def _held_for(step: Transition) -> float:
    due = step.state.due
    most = (due.since or 0.0) + HOLD_LIMIT - step.now.awake
    return min(most, (due.held_until or 0.0) - step.now.wall)


def queue(step: Transition) -> None:
    new = step.state.due.new_version
    why = f"another agent is trying {new} first, and has not signed yet" if new else "it is waiting its turn"
    step.enter(Phase.QUEUED, QUEUE_LIMIT, why)


def queued_long_enough(step: Transition, event: Tick) -> None:
    if step.state.due.new_version and step.state.orders.wanted:
        queue(step)  # a working chat is worth more than a timely handover
    else:
        admitted(step, event)


def admitted(step: Transition, _: Admitted | Tick) -> None:
    step.enter(Phase.CHECKING, CHECK_LIMIT)
