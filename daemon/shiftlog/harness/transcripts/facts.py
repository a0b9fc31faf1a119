"""What a row of a transcript can say, whichever harness wrote it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from shiftlog.messages.sender import Speaker

Row = dict[str, Any]
Memory = dict[str, str]  # what a reader keeps from one row of a file for the next

ROW_LIMIT = 30_000_000  # bytes. A longer row is passed over
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
WITH_COPIED_ROWS = "with copied rows"  # in a Memory: the file that this one copies from has not been read


class ActionOutcome(StrEnum):
    DONE = "done"
    FAILED = "failed"
    NOT_RUN = "not-run"  # refused, or still waiting for approval
    UNKNOWN = "unknown"  # cut off


class Role(StrEnum):
    """What a tool is for. A profile's `tools` table gives each tool's."""

    RUN = "run"  # a shell command
    EDIT = "edit"
    LOOK = "look"  # it changes nothing
    ASK = "ask"  # a question to a person
    SCRIPT = "script"  # a program that calls other tools, each of which is an action of its own
    SUBAGENT = "subagent"
    TIMER = "timer"
    LOOP = "loop"
    CANCEL = "cancel"  # it ends a timer or a background job
    USE = "use"  # any tool that the profile does not name
    OWN = "own"  # reading and writing notes, and the like: not work
    SCREEN = "screen"  # of a reply: it is what a chat with no transcript showed


class Prompted(NamedTuple):
    """A message that calls for a reply."""

    text: str
    by: Speaker  # OWNER only if the row proves that it was typed; UNKNOWN if it proves nothing
    sender: str = ""
    place: int = 0  # in the conversation, for a harness that can be rewound


class Remarked(NamedTuple):
    """Words that call for no reply of their own: a local command, or a reason given at a dialog."""

    text: str
    by: Speaker


class Ran(NamedTuple):
    """What came of a shell command that was entered at the prompt, and so was not the model's."""

    command: str
    outcome: ActionOutcome
    output: str


class Rewound(NamedTuple):
    """The messages from `place` on have been withdrawn."""

    place: int


class Aside(NamedTuple):
    """A row that says why a turn has no message or no reply, such as an error or an interruption."""


class Unread(NamedTuple):
    """Part of a turn is in a form that the reader does not know."""


class Replied(NamedTuple):
    text: str


class Called(NamedTuple):
    id: str
    tool: str
    arguments: Any


class Returned(NamedTuple):
    id: str
    outcome: ActionOutcome
    output: str
    handle: str = ""  # the harness's name for what the call has set up, such as a timer
    answer: str = ""  # what a person said, if the call put a question to one
    is_unanswered: bool = False  # it put one, and went on with no answer


class Detached(NamedTuple):
    """A call goes on in the background."""

    id: str
    handle: str
    output: str


class Finished(NamedTuple):
    """A call that went on in the background is over."""

    handle: str
    outcome: ActionOutcome
    output: str


class Goal(NamedTuple):
    text: str | None  # None once it is met or dropped


class Queued(NamedTuple):
    """A message has joined the harness's own queue, or with `left` has left it."""

    text: str | None  # None for the oldest
    left: bool = False


class Dequeued(NamedTuple):
    """The oldest queued message has reached the model, and no row repeats its text."""

    place: int


class Companion(NamedTuple):
    """Where the subagents' transcripts are: a glob, from the folder of this transcript."""

    pattern: str


class Compacted(NamedTuple):
    pass


class Window(NamedTuple):
    tokens: int


@dataclass(frozen=True)
class Usage:
    """The tokens of one request to the model."""

    request: str = ""  # rows that repeat a request count once
    model: str = ""
    input: int = 0  # without the cache
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    dollars: float | None = None  # if the harness says
    context: int | None = None  # the size of the chat after it, if that is not the sum of the counts

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.input, self.cache_read, self.cache_write, self.output

    def less(self, counted: "Usage") -> "Usage":
        return Usage(
            "",
            self.model,
            self.input - counted.input,
            self.cache_read - counted.cache_read,
            self.cache_write - counted.cache_write,
            self.output - counted.output,
            self.dollars and self.dollars - (counted.dollars or 0.0),
        )

    def since(self, carried: "Usage") -> "Usage":
        """The usage added since `carried`; or all of it, if this count cannot have started from `carried`."""
        more = self.less(carried)
        return more if min(more.counts) >= 0 < sum(more.counts) else self


class Totals(NamedTuple):
    """The harness's own count for the whole conversation so far, for each model."""

    models: tuple[Usage, ...]


Fact = (
    Prompted
    | Remarked
    | Ran
    | Rewound
    | Aside
    | Unread
    | Replied
    | Called
    | Returned
    | Detached
    | Finished
    | Goal
    | Queued
    | Dequeued
    | Companion
    | Compacted
    | Window
    | Usage
    | Totals
)


class LiveChat(NamedTuple):
    """What there is to go by, besides a transcript, to tell whether a chat has left it."""

    at: float  # when it was looked at
    pid: int
    own_status: Row  # the content of the profile's `status_file`
    screen: str
    input_at: float
    last_row_at: float  # in the transcript


class CopyFailedError(Exception):
    """A copy's turn ended in this error, though its program exited as if all were well."""


class StoredRow(NamedTuple):
    row: Row  # empty if it cannot be read
    at: float | None
    size: int  # in bytes
    next_offset: int


class Source(Protocol):
    """How a harness stores its transcripts. Each is named by a path, which need not be a file's."""

    def find(self, pattern: str, since: float, mark: str, known: Collection[str]) -> str | None:
        """A transcript that is not `known`, was written from `since` on, and has `mark` in it.

        `pattern` is the profile's `transcripts`.
        """

    def listed(self, pattern: str) -> dict[str, float]:
        """Every transcript under the profile's `transcripts`, with when it was written. May raise OSError."""

    def matching(self, pattern: str) -> list[str]:
        """The transcripts that a Companion names."""

    def exists(self, transcript: str) -> bool: ...

    def rows(self, transcript: str, offset: int) -> Iterator[StoredRow]:
        """The whole rows from `offset` on, which is 0 for the first. May raise OSError."""


class Origin(NamedTuple):
    """Where a transcript comes from. This is for adopting a chat that shiftlog did not start."""

    folder: str  # in which the chat worked. Empty if that is not known
    last_at: float
    belongs_to: str = ""  # "a subagent" or "a copy", if it is not a conversation of its own
    previous: str = ""  # the transcript that it goes on from, if it has no copy of those rows
    began_at: float = 0.0  # when it left that one
    has_typed_log: bool = True  # if not, `was_typed` can only guess


class Reader(Protocol):
    SOURCE: Source

    def read(self, row: Row, memory: Memory) -> Iterator[Fact]:
        """The facts in one row.

        A row that is not understood may raise, which counts as Unread. A row of a new kind gives nothing,
        unless it has the shape of a message, a reply or a call.
        """

    def was_typed(self, log: str, text: str, since: float, /) -> bool:
        """Whether the harness's own log of typed lines has `text`, for which the transcript has no proof.

        `log` is the profile's `typed_log`; or else the transcript, from which the reader finds it.
        """

    def successor(self, transcript: str, named_by_hook: str | None, own_status: Row) -> str | None:
        """The file in which the same conversation goes on, as after a branch or a rewind."""

    def session(self, transcript: str) -> str:
        """The id by which the harness opens a conversation again."""

    def origin(self, transcript: str, cwd: str) -> Origin:
        """Where a transcript comes from, by its two ends. Raises if it is not this harness's.

        `cwd` is the folder in question, for a harness that keeps only a digest of it.
        """

    def has_left(self, transcript: str, chat: LiveChat) -> bool:
        """Whether the chat has gone on to another conversation, as after /clear."""

    def answer(self, printed: str, transcript: str) -> tuple[str, list[Usage]]:
        """The text and the cost of a copy's answer, from what the profile's `recover_arguments` print.

        A copy may count on from the totals in the original's `transcript`, which are then taken off.
        """


def has_key(value: Any, *keys: str) -> bool:
    """Whether one of `keys` is in a row, at any depth."""
    return isinstance(value, dict) and any(key in keys or has_key(value[key], *keys) for key in value)


def without_spaces(text: str) -> str:
    return "".join(text.split())


def text_of(content: Any) -> str:
    """The text of a message, whose content is a string or a list of parts."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if isinstance(part, dict) and "text" in part)
    return content if isinstance(content, str) else ""
