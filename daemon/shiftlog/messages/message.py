"""The messages that wait in an agent's inbox. queue.py chooses among them."""

from enum import StrEnum
from typing import NamedTuple

from shiftlog.messages.sender import Sender


class MessageKind(StrEnum):
    """The kinds of message, in the order in which they are delivered.

    shiftlog's own are templates in agents/messages.
    """

    SEED = "seed"
    SEED_AGAIN = "seed-again"
    REQUEST = "request"
    REQUEST_AGAIN = "request-again"
    TRY_AGAIN = "try-again"
    SIGN = "sign"
    COMPACTING = "compacting"  # asks for an entry
    COMPACT = "compact"  # the person's own command, which was put off until then
    COMPACTED = "compacted"
    NOTE = "note"
    AGENDA = "agenda"  # the owner has changed it
    SEND_NOW = "send-now"  # a plain `send`, whose sender is waiting to hear how it went
    ANSWER = "answer"  # the owner's, to a question
    SEND = "send"
    WAKE = "wake"  # a post that may start a turn
    JOB = "job"
    TODO = "todo"
    POST = "post"

    @property
    def is_own(self) -> bool:
        """Whether it is shiftlog's own. Such a message is for one chat, and ends with its shift."""
        return self not in (*SENT, *POSTS, MessageKind.ANSWER, *TIMED)


SENT = (MessageKind.SEND_NOW, MessageKind.SEND)
POSTS = (MessageKind.WAKE, MessageKind.POST)
TIMED = (MessageKind.JOB, MessageKind.TODO)
# Each of these starts a turn.
WAIT_FOR_REST = (MessageKind.ANSWER, MessageKind.SEND, MessageKind.WAKE, *TIMED)
# The turn of each of these is followed to its end.
FOLLOWED = (*SENT, MessageKind.ANSWER, *TIMED)
FROM_PHONE = "phone"  # the topic of a `send` or an answer, until the phone has had its reply


class Route(StrEnum):
    TYPED = "typed"
    HOOK = "hook"  # left in a file, for the chat's next hook to pass to the model


class DeliveryResult(StrEnum):
    """How a message left the inbox."""

    DELIVERED = "delivered"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"
    UNCONFIRMED = "unconfirmed"  # Enter was pressed, and nothing shows whether the chat took it


class TurnResult(StrEnum):
    """How the turn went that a delivered message began."""

    RUNNING = "running"
    DONE = "done"
    REFUSED = "refused"  # by the model's service. It is tried again
    CUT_OFF = "cut-off"


class Message(NamedTuple):
    """A waiting message, as the machine sees it. Its whole text stays in the journal."""

    id: int | None  # None until the journal has taken it
    kind: MessageKind
    sender: Sender
    key: str = ""  # its name at the holder, which types each name once
    excerpt: str = ""
    expires_at: float | None = None
    handed_over: Route | None = None  # how it was given to this chat, which may not have taken it yet
    topic: str = ""  # a job's name, a todo's id, a post's key, or FROM_PHONE
