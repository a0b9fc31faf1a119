"""Which message in the inbox goes next, and by which route."""

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import POSTS, WAIT_FOR_REST, Message, MessageKind, Route
from shiftlog.shift.effects import Deliver
from shiftlog.shift.events import Seen
from shiftlog.shift.model import Activity, Limits, Phase
from shiftlog.shift.state import State
from shiftlog.times.clock import Now

TYPING_PAUSE = 2.0  # a person whose last key is newer than this is in the middle of something
_ORDER = list(MessageKind)
# What a hook may carry: whenever the next one runs, or only if that will be soon.
_CAN_WAIT = (MessageKind.NOTE, MessageKind.COMPACTED, MessageKind.POST)
_CANNOT_WAIT = (MessageKind.SIGN, MessageKind.COMPACTING, MessageKind.WAKE)


def choose(state: State, seen: Seen, now: Now, limits: Limits) -> Deliver | None:
    """The first message that can go now. Of each kind only the oldest is tried, so none overtakes.

    One hook can carry many posts, so those do not wait for each other.
    """
    for kind in _ORDER:
        if not (kind.is_own or _is_staying(state, now)):
            continue
        for message in (message for message in state.inbox if message.kind is kind):
            route = _route(message, state, seen, limits) if message.id is not None else None
            if route is Route.TYPED and not is_held_back(message, state):
                return Deliver(message, route)
            if route is Route.HOOK and message.handed_over is None:
                return Deliver(message, route)
            if route is not Route.HOOK or kind not in POSTS:
                break
    return None


def is_held_back(message: Message, state: State) -> bool:
    """Whether a limit keeps it from starting a turn. One that is partly typed is finished all the same."""
    if message.handed_over is Route.TYPED:
        return False
    if message.kind is MessageKind.POST and IncidentKind.TOO_MANY_WAKES in state.incidents:
        return True
    return message.kind in (*POSTS, MessageKind.JOB) and IncidentKind.OVER_BUDGET in state.incidents


def _is_staying(state: State, now: Now) -> bool:
    """Whether the chat has taken its seed, and is not about to close."""
    if state.is_changing_chats:
        return False
    on_hold = (state.due.held_until or 0.0) > now.wall
    return state.phase is Phase.RUNNING or on_hold or state.due.new_version is not None


def _route(message: Message, state: State, seen: Seen, limits: Limits) -> Route | None:
    kind, typed_ago = message.kind, float("inf") if seen.typed_ago is None else seen.typed_ago
    if seen.hooked and (kind in _CAN_WAIT or (kind in _CANNOT_WAIT and seen.activity is Activity.BUSY)):
        return Route.HOOK  # which is in nobody's way, and wakes no idle chat
    if kind is MessageKind.NOTE:
        may_type = not seen.draft_in_box and typed_ago >= limits.quiet_for
    elif kind is MessageKind.COMPACT:
        may_type = seen.at_rest and not seen.draft_in_box and not state.has_waiting(MessageKind.COMPACTING)
    elif kind in (MessageKind.TRY_AGAIN, MessageKind.COMPACTING, MessageKind.COMPACTED):
        may_type = not seen.draft_in_box and typed_ago >= TYPING_PAUSE
    elif kind is MessageKind.POST:  # with no hook to carry it, it joins a turn that is under way
        is_under_way = seen.activity is Activity.BUSY or message.handed_over is Route.TYPED
        may_type = is_under_way and not seen.draft_in_box and typed_ago >= TYPING_PAUSE
    elif kind in WAIT_FOR_REST:
        # Not during a turn: a harness would keep it in a queue of its own, which dies with the chat.
        may_type = seen.at_rest and typed_ago >= TYPING_PAUSE
    else:
        may_type = True
    return Route.TYPED if may_type and seen.can_type else None
