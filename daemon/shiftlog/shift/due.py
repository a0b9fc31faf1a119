"""From a handover falling due to its turn coming (steps 1 and 2)."""

from shiftlog.shift.effects import Missed
from shiftlog.shift.events import Admitted, Due, Outgrown, Seen, Tick
from shiftlog.shift.model import Activity, Phase, Reason
from shiftlog.shift.move import Move

CHECK_LIMIT = 60.0
QUEUE_LIMIT = 12 * 3600.0
HOLD_LIMIT = 24 * 3600.0  # however often a hold is renewed
OUTGROWN_PAUSE = 600.0  # a cap that even a new chat exceeds must not become a restart loop


def slot_came(move: Move, event: Due) -> None:
    state = move.state
    if state.has_had(event.slot):
        return  # the clock was set back, or the scheduler repeated itself
    move.set(last_slot=event.slot)
    for slot in event.passed:
        move.do(Missed(slot, "the daemon was down or the machine asleep"))
    if state.began_at is not None and state.began_at > event.slot:
        move.do(Missed(event.slot, "a new chat began after it"))
    elif state.phase is Phase.RUNNING:
        _fall_due(move, Reason.SCHEDULE)
    elif state.public == "handover" or state.phase is Phase.QUEUED:
        move.do(Missed(event.slot, "a handover was already under way"))
    else:
        move.do(Missed(event.slot, f"the agent was {'in ' * (state.phase is Phase.BACKOFF)}{state.public}"))


def outgrown(move: Move, event: Outgrown) -> None:
    state = move.state
    repeated = "cannot-start" in state.troubles or (state.arrival and state.arrival.reason is event.reason)
    if not repeated or move.passed(max(state.began, state.due_since or 0.0) + OUTGROWN_PAUSE):
        _fall_due(move, event.reason)


def _fall_due(move: Move, reason: Reason) -> None:
    move.set(due=reason, due_since=move.now.awake)
    move.enter(Phase.WAITING, move.limits.defer_limit)


def look_for_quiet(move: Move, seen: Seen) -> None:
    """A handover that has to queue gives way again if the chat comes back to life."""
    state = move.state
    if state.due is None or state.due.is_an_order:
        return
    move.set(held_until=seen.held_until)
    patience = (state.due_since or 0.0) + move.limits.defer_limit - move.now.awake
    why = None
    if _held_for(move) > 0:
        why = "it is on hold"
    elif patience > 0 and seen.typed_ago is not None and seen.typed_ago < move.limits.quiet_for:
        why = "someone is typing"
    elif patience > 0 and (seen.activity is Activity.BUSY or seen.background):
        why = "a background job is running" if seen.background else "the chat is busy"
    if why is None and state.phase is Phase.WAITING:
        queue(move)
    elif why and state.phase is Phase.QUEUED:
        move.enter(Phase.WAITING, max(patience, 1.0), why)
    elif why:
        move.set(detail=why)


def waited_long_enough(move: Move, _: Tick) -> None:
    if (held_for := _held_for(move)) > 0:
        move.set(deadline=move.after(max(held_for, 0.1)))
    else:
        queue(move)


def _held_for(move: Move) -> float:
    state = move.state
    most = (state.due_since or 0.0) + HOLD_LIMIT - move.now.awake
    return min(most, (state.held_until or 0.0) - move.now.wall)


def queue(move: Move) -> None:
    new = move.state.new_version
    why = f"another agent is trying {new} first, and has not signed yet" if new else "it is waiting its turn"
    move.enter(Phase.QUEUED, QUEUE_LIMIT, why)


def queued_long_enough(move: Move, event: Tick) -> None:
    if move.state.new_version and move.state.wanted:  # a working chat is worth more than a timely handover
        queue(move)
    else:
        admitted(move, event)


def admitted(move: Move, _: Admitted | Tick) -> None:
    move.enter(Phase.CHECKING, CHECK_LIMIT)
