"""How soon the machine needs another look at a chat that prints nothing."""

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import Message, MessageKind, Route
from shiftlog.shift import inbox
from shiftlog.shift.health import STEADY
from shiftlog.shift.model import Limits, Phase
from shiftlog.shift.state import State
from shiftlog.terminal.activity import Activity

IDLE_PAUSE = 600.0  # a last backstop: the holder and the file watcher say when to look


def is_settled(state: State) -> bool:
    """Whether nothing is under way, so that nobody is waiting on the next look."""
    is_resting = state.phase is Phase.RUNNING and all(turn.was_refused for turn in state.chat.turns)
    return is_resting and all(_can_wait(message, state) for message in state.inbox)


def _can_wait(message: Message, state: State) -> bool:
    is_for_a_later_turn = message.kind is MessageKind.POST and message.handed_over is None
    is_with_a_hook = message.handed_over is Route.HOOK and message.kind is not MessageKind.WAKE
    return is_with_a_hook or is_for_a_later_turn or inbox.limits_on(state).keep_back(message)


def next_look(state: State, awake: float, limits: Limits) -> float:
    """The seconds from now until the next look."""
    chat = state.chat
    if state.phase is Phase.STARTING and chat.activity is not Activity.BLOCKED:
        return 0.25
    if not is_settled(state) or chat.activity is Activity.BUSY or awake - chat.activity_since < STEADY + 1:
        return 1.0
    if chat.activity is Activity.BLOCKED:  # until its alert has gone out, the person there may leave
        return IDLE_PAUSE if state.incidents.get(IncidentKind.BLOCKED) else 5.0
    if chat.activity is not Activity.IDLE:
        return 2.0
    if state.crashes.count:
        return max(1.0, chat.began + limits.healthy_after - awake)
    if IncidentKind.CRASHED in state.incidents:
        return min(IDLE_PAUSE, max(1.0, chat.began + state.crashes.calm_after - awake))
    return IDLE_PAUSE
