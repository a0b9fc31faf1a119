"""Tells when a chat has had a turn that its history lacks, as after an update of the harness.

A reader reports the rows that it can tell it has not understood. This needs no understanding of any row:
it goes by the screen, the hooks and the sent log.
"""

from dataclasses import dataclass
from typing import NamedTuple

from shiftlog.history.conversation import ConversationState
from shiftlog.terminal.activity import Activity

GRACE = 3.0  # seconds of rest, by which a harness has written a turn's rows
_LONG_TURN = 10.0  # a chat may look busy for less than this with no turn, as when it starts a server
_HOOK_DELAY = 10.0  # from a message's row to its hook, at the most
_ROUNDING = 0.01  # of the time in a row


class Look(NamedTuple):
    """What one look shows of a chat's turns, apart from its transcript's facts."""

    at: float
    activity: Activity
    input_at: float
    prompted_at: float  # by a hook
    sent_at: float  # of the latest message that the chat took from shiftlog, and the history lacks
    idle_row_at: float  # of the latest row that gave no fact
    shows_turns: bool  # if not, the chat is known to have had one only if its transcript has grown


@dataclass
class Turn:
    since: float
    message_since: float | None = None  # if a message is known to have begun it
    busy_from: float | None = None
    busy_for: float = 0.0
    input_at: float | None = None  # when it was first seen busy
    rests_from: float | None = None


@dataclass
class TurnWatch:
    """Follows each turn until the chat has come to rest after it. This is journalled."""

    turn: Turn | None = None
    message_at: float = 0.0  # of the latest that a turn has been opened for
    judged_at: float = 0.0

    def see(self, look: Look, *, is_last: bool = False) -> Turn | None:
        """Take in a look, and return the turn that it shows to be over, if any."""
        if (message_at := max(look.prompted_at, look.sent_at)) > self.message_at:
            since = look.sent_at if look.sent_at > self.message_at else message_at - _HOOK_DELAY
            self.message_at, self.turn = message_at, self.turn or Turn(since)
            self.turn.message_since, self.turn.rests_from = since, None
        if look.activity is Activity.BUSY and look.shows_turns:
            self.turn = self.turn or Turn(self.judged_at)
            if self.turn.busy_from is None:
                self.turn.busy_from, self.turn.input_at = look.at, look.input_at
        if (turn := self.turn) is None:
            return None
        if look.activity in (Activity.BUSY, Activity.BLOCKED, Activity.UNKNOWN):
            turn.rests_from = None
            return None
        if look.activity is not Activity.IDLE:  # it was refused, so there is no reply to miss
            self.turn = None
            return None
        if turn.rests_from is None:
            turn.rests_from, turn.busy_for = look.at, look.at - (turn.busy_from or look.at)
        if look.at - turn.rests_from < GRACE and not is_last:
            return None
        self.turn, self.judged_at = None, turn.rests_from + _ROUNDING
        return turn


def is_lacking(turn: Turn, look: Look, conversation: ConversationState) -> bool:
    """Whether the history lacks the message or the reply of a turn that is over."""
    since = turn.since - _ROUNDING
    has_grown = look.idle_row_at >= (turn.message_since or since)
    is_certain = look.shows_turns and (turn.message_since is not None or turn.busy_for >= _LONG_TURN)
    if not (has_grown or is_certain) or conversation.aside_at >= since:
        return False
    if turn.message_since is not None and conversation.heard_at < turn.message_since - _ROUNDING:
        return True
    may_have_been_stopped = turn.input_at is not None and look.input_at != turn.input_at
    return conversation.spoke_at < since and not may_have_been_stopped
