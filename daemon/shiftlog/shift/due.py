"""From a handover falling due to its turn coming (steps 1 and 2)."""

from shiftlog.shift.effects import Missed
from shiftlog.shift.events import Admitted, Due, Outgrown, Seen, Tick
from shiftlog.shift.model import Activity, Phase, Reason
from shiftlog.shift.transition import Transition

CHECK_LIMIT = 60.0
QUEUE_LIMIT = 12 * 3600.0
HOLD_LIMIT = 24 * 3600.0  # however often a hold is renewed
OUTGROWN_PAUSE = 600.0  # a cap that even a new chat exceeds must not become a restart loop


def slot_came(step: Transition, event: Due) -> None:
    state = step.state
    if state.has_had(event.slot):
        return  # the clock was set back, or the scheduler repeated itself
    step.set(last_slot=event.slot)
    for slot in event.passed:
        step.do(Missed(slot, "the daemon was down or the machine asleep"))
    if state.began_at is not None and state.began_at > event.slot:
        step.do(Missed(event.slot, "a new chat began after it"))
    elif state.phase is Phase.RUNNING:
        _fall_due(step, Reason.SCHEDULE)
    elif state.public == "handover" or state.phase is Phase.QUEUED:
        step.do(Missed(event.slot, "a handover was already under way"))
    else:
        step.do(Missed(event.slot, f"the agent was {'in ' * (state.phase is Phase.BACKOFF)}{state.public}"))


def outgrown(step: Transition, event: Outgrown) -> None:
    state = step.state
    repeated = "cannot-start" in state.troubles or (state.arrival and state.arrival.reason is event.reason)
    if not repeated or step.passed(max(state.began, state.due_since or 0.0) + OUTGROWN_PAUSE):
        _fall_due(step, event.reason)


def _fall_due(step: Transition, reason: Reason) -> None:
    step.set(due=reason, due_since=step.now.awake)
    step.enter(Phase.WAITING, step.limits.defer_limit)


def look_for_quiet(step: Transition, seen: Seen) -> None:
    """A handover that has to queue gives way again if the chat comes back to life."""
    state = step.state
    if state.due is None or state.due.is_an_order:
        return
    step.set(held_until=seen.held_until)
    patience = (state.due_since or 0.0) + step.limits.defer_limit - step.now.awake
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
        step.set(detail=why)


def waited_long_enough(step: Transition, _: Tick) -> None:
    if (held_for := _held_for(step)) > 0:
        step.set(deadline=step.after(max(held_for, 0.1)))
    else:
        queue(step)


def _held_for(step: Transition) -> float:
    state = step.state
    most = (state.due_since or 0.0) + HOLD_LIMIT - step.now.awake
    return min(most, (state.held_until or 0.0) - step.now.wall)


def queue(step: Transition) -> None:
    new = step.state.new_version
    why = f"another agent is trying {new} first, and has not signed yet" if new else "it is waiting its turn"
    step.enter(Phase.QUEUED, QUEUE_LIMIT, why)


def queued_long_enough(step: Transition, event: Tick) -> None:
    if step.state.new_version and step.state.wanted:  # a working chat is worth more than a timely handover
        queue(step)
    else:
        admitted(step, event)


def admitted(step: Transition, _: Admitted | Tick) -> None:
    step.enter(Phase.CHECKING, CHECK_LIMIT)
