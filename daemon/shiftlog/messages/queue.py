"""Which waiting message goes next, and by which route. This is pure."""

from collections.abc import Sequence
from typing import NamedTuple

from shiftlog.messages.drafts import DraftPolicy
from shiftlog.messages.message import POSTS, TIMED, WAIT_FOR_REST, Message, MessageKind, Route

TYPING_PAUSE = 2.0  # a person whose last key is newer than this is in the middle of something
# What a hook may carry: whenever the next one runs, or only if that will be soon.
_CAN_WAIT = (MessageKind.NOTE, MessageKind.COMPACTED, MessageKind.POST)
_CANNOT_WAIT = (MessageKind.SIGN, MessageKind.COMPACTING, MessageKind.WAKE)
_LAST_REQUESTS = (MessageKind.REQUEST, MessageKind.REQUEST_AGAIN)


class Readiness(NamedTuple):
    """How ready the chat is for a message, and whether a person is using it."""

    can_type: bool
    at_rest: bool
    is_busy: bool
    is_refused: bool  # its last turn was
    has_hooks: bool
    typed_ago: float  # seconds since a person's last key
    quiet_for: float  # the pause after which a person who is attached counts as away
    is_attached: bool
    has_draft: bool
    draft_comes_back: bool  # the harness can put a draft aside, and gives it back by itself

    @property
    def is_attended(self) -> bool:
        return self.typed_ago < (self.quiet_for if self.is_attached else TYPING_PAUSE)


class Holds(NamedTuple):
    """What keeps messages waiting, however ready the chat is."""

    is_changing_chats: bool  # so only shiftlog's own may go
    is_over_budget: bool
    has_woken_too_often: bool

    def keep_back(self, message: Message) -> bool:
        """Whether a limit keeps it from starting a turn.

        One that is partly typed is finished all the same.
        """
        if message.handed_over is Route.TYPED:
            return False
        if message.kind is MessageKind.POST and self.has_woken_too_often:
            return True
        return message.kind in (*POSTS, *TIMED) and self.is_over_budget


class Choice(NamedTuple):
    message: Message
    route: Route
    draft_policy: DraftPolicy


def choose(inbox: Sequence[Message], chat: Readiness, holds: Holds) -> Choice | None:
    """The first message that can go now. Of each kind only the oldest is tried, so none overtakes.

    One hook can carry many posts, so those do not wait for each other.
    """
    for kind in MessageKind:
        if holds.is_changing_chats and not kind.is_own:
            continue
        for message in (message for message in inbox if message.kind is kind):
            route = _route(message, inbox, chat) if message.id is not None else None
            is_typed = route is Route.TYPED and not holds.keep_back(message)
            if route and (is_typed or (route is Route.HOOK and message.handed_over is None)):
                return Choice(message, route, _draft_policy(kind, chat))
            if route is not Route.HOOK or kind not in (*POSTS, MessageKind.AGENDA):
                break
    return None


def next_turn(inbox: Sequence[Message], holds: Holds) -> Message | None:
    """The message that an idle chat should be starting a turn for, if there is one."""
    due = (message for kind in WAIT_FOR_REST for message in inbox if message.kind is kind)
    return None if holds.is_changing_chats else next((one for one in due if not holds.keep_back(one)), None)


def _route(message: Message, inbox: Sequence[Message], chat: Readiness) -> Route | None:
    kind = message.kind
    if chat.has_hooks and (kind in _CAN_WAIT or (kind in _CANNOT_WAIT and chat.is_busy)):
        return Route.HOOK  # which is in nobody's way, and wakes no idle chat
    # No hook speaks beside a message of ours, and an order must be known before the work that it bears on.
    begins_a_turn = chat.at_rest and any(other.kind in WAIT_FOR_REST for other in inbox)
    if kind is MessageKind.AGENDA and chat.has_hooks and not begins_a_turn:
        return Route.HOOK
    has_paused = chat.typed_ago >= TYPING_PAUSE
    is_free = has_paused and not (chat.has_draft and chat.is_attended)
    if kind is MessageKind.NOTE:
        may_type = chat.typed_ago >= chat.quiet_for
    elif kind is MessageKind.COMPACT:
        is_its_turn = all(other.kind is not MessageKind.COMPACTING for other in inbox)
        may_type = (chat.at_rest or chat.is_refused) and is_its_turn and (is_free or not chat.has_draft)
    elif kind in (MessageKind.TRY_AGAIN, MessageKind.COMPACTING, MessageKind.COMPACTED, MessageKind.AGENDA):
        may_type = is_free
    elif kind is MessageKind.POST:  # with no hook to carry it, it joins a turn that is under way
        may_type = is_free and (chat.is_busy or message.handed_over is Route.TYPED)
    elif kind in WAIT_FOR_REST:
        # Not during a turn: a harness would keep it in a queue of its own, which dies with the chat.
        may_type = chat.at_rest and (is_free or (has_paused and chat.draft_comes_back))
    else:
        may_type = True
    return Route.TYPED if may_type and chat.can_type else None


def _draft_policy(kind: MessageKind, chat: Readiness) -> DraftPolicy:
    if kind in _LAST_REQUESTS:
        return DraftPolicy.TAKE
    return DraftPolicy.LEAVE if chat.is_attended or kind is MessageKind.SEND_NOW else DraftPolicy.BORROW
