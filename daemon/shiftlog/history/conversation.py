"""What is known of a conversation besides its events: open calls, timers, queued messages and tokens."""

from dataclasses import dataclass, field
from enum import StrEnum

from shiftlog.history.events import Event
from shiftlog.history.screens import letters
from shiftlog.history.tokens import TokenCount
from shiftlog.messages.sender import Speaker


class LooseEndKind(StrEnum):
    """The kinds of unfinished work, in the order in which a seed names them."""

    QUESTION = "question"  # to the owner, with no answer
    REQUEST = "request"  # cut off
    QUEUED = "queued"
    PROMPT = "prompt"  # an action that was waiting for approval
    ACTION = "action"  # of unknown outcome
    GOAL = "goal"
    TIMER = "timer"
    LOOP = "loop"
    JOB = "job"
    SUBAGENT = "subagent"


@dataclass
class LooseEnd:
    kind: LooseEndKind
    text: str
    by: Speaker = Speaker.AGENT
    handle: str = ""
    at: float = 0.0
    sender: str = ""
    typed: str = ""  # of a message that shiftlog typed inside other words: all of that

    def is_shown_as(self, text: str) -> bool:
        """Whether `text` is this message in a harness's queue, which may wrap it and cut it short."""
        return letters(text) in letters(self.typed or self.text)


@dataclass
class OpenCall:
    id: str
    event: Event
    handle: str | None = None  # set once it goes on in the background


@dataclass
class ConversationState:
    """The state of one conversation. It is journalled, so that a new daemon reads on from it."""

    calls: list[OpenCall] = field(default_factory=list)
    ended_calls: list[str] = field(default_factory=list)
    standing: list[LooseEnd] = field(default_factory=list)  # timers, loops and the goal
    queue: list[str] = field(default_factory=list)  # the harness's own
    queued_at: float = 0.0  # when that was last empty
    queue_on_screen: list[str] = field(default_factory=list)  # for a harness that writes its queue nowhere
    sent: list[LooseEnd] = field(default_factory=list)  # typed by shiftlog, and not in the transcript yet
    commands_sent: list[LooseEnd] = field(default_factory=list)  # the same, but may never be in it
    said: list[tuple[int, str]] = field(default_factory=list)  # the latest messages, by place, for a rewind
    request: LooseEnd | None = None  # the latest, until it has had its reply
    is_on_request: bool = False  # no other message has come since
    request_is_answered: bool = False
    question: LooseEnd | None = None  # to the owner, who has said nothing since
    unanswered: list[LooseEnd] = field(default_factory=list)  # the same, of dialogs that timed out
    refused: Event | None = None  # the latest action, if it was refused and nothing has been said since
    began_with: str = ""  # the start of the message that began the latest turn
    turn_keys: list[str] = field(default_factory=list)  # of the sent messages that the present turn is for
    replies: dict[str, str] = field(default_factory=dict)  # by such a key, until an action follows
    timers_set: list[str] = field(default_factory=list)  # in this shift, whether or not they still stand
    worked_at: float | None = None
    heard_at: float = 0.0  # the latest message in the transcript
    spoke_at: float = 0.0  # the latest reply or call
    aside_at: float = 0.0  # the latest reason for a turn to lack those
    unread_at: float | None = None  # the first row that was not understood, until the screen stands in
    has_whole_turn: bool = False  # one that the chat showed has been found in the transcript
    gap_from: float | None = None  # the time from which the history is known to lack something
    compactions: int = 0
    tokens: TokenCount = field(default_factory=TokenCount)
    context: int | None = None
    window: int | None = None
    model: str = ""
    tokens_read: int = 0
    tokens_written: int = 0

    @property
    def all_queued(self) -> list[str]:
        return [*self.queue, *self.queue_on_screen]
