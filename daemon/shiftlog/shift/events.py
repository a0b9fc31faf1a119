"""What can happen to an agent."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shiftlog.incidents.request import Request
from shiftlog.messages.message import Message
from shiftlog.messages.verdict import Verdict
from shiftlog.shift.model import Reason
from shiftlog.terminal.activity import Activity


@dataclass(frozen=True)
class Start:
    pass


@dataclass(frozen=True)
class Stop:
    now: bool = False
    until: float | None = None


@dataclass(frozen=True)
class Restart:
    pass


@dataclass(frozen=True)
class Removed:
    """The agent has left the config."""


@dataclass(frozen=True)
class PutBack:
    """The agent is back in the config. Ignored unless it was removed."""


@dataclass(frozen=True)
class Due:
    """A slot of the schedule has come. `passed` are earlier ones that went by unseen."""

    slot: float
    passed: tuple[float, ...] = ()


@dataclass(frozen=True)
class Resumed:
    """A daemon takes the agent on. `living` is the shift that a holder has, if one answers."""

    living: int | None = None


@dataclass(frozen=True)
class Stalled:
    """The daemon could do nothing for a while: it was suspended, or could not write its journal."""


@dataclass(frozen=True)
class Vanished:
    """The chat's process is gone, and it was last seen a while ago. `Exited` will say how it ended."""


@dataclass(frozen=True)
class InboxChanged:
    """A message may have been added, or have expired."""


@dataclass(frozen=True)
class OfShift:
    """An event that belongs to one shift, and means nothing in any other."""

    shift: int


@dataclass(frozen=True)
class SignedReceipt:
    verified: bool
    at: float
    found: str


@dataclass(frozen=True)
class NotesReading:
    """The notes file, as last read."""

    entries: int = 0  # ever seen, so it only grows
    last_note_at: float | None = None
    signed: SignedReceipt | None = None
    wrote_at: float | None = None  # when the agent's own newest entry was written, to a fraction of a second


@dataclass(frozen=True)
class ChatMemory:
    """What a chat's transcript and hooks show of what it knows."""

    clears: int = 0  # in this shift
    compactions: int = 0
    has_heard: bool = False  # it has had a message
    unwritten: bool = False  # it has worked since its last entry
    can_be_copied: bool = False
    is_full: bool = False  # past `max_context`
    is_nearly_full: bool = False  # its harness will soon compact it
    put_off_at: float | None = None  # when a hook last put off a compaction
    was_asked_for: bool = False  # that one, by a person
    is_pointed_by_hook: bool = False  # to its notes, after each compaction
    timers_unset: tuple[str, ...] = ()  # of the last chat's
    replies: Mapping[str, str] = field(default_factory=dict)  # by message's key, if no action has followed
    is_from_screen: bool = False  # with no transcript, a reply is whatever the screen has shown so far
    waiting_call: Request | None = None  # its one open call, which a dialog would be about
    was_interrupted: bool = False  # its latest action was stopped or refused, and nothing has followed
    gap: str | None = None  # what its history lacks
    has_whole_turn: bool = False  # one that it showed has been found in its history


@dataclass(frozen=True)
class Tick(OfShift):
    """A timer may have run out."""


@dataclass(frozen=True)
class NotesInUse(OfShift):
    by: str  # the agent whose chat still has the file


@dataclass(frozen=True)
class Prepared(OfShift):
    missing: tuple[str, ...] = ()  # a sentence for each part of the catch-up that could not be had


@dataclass(frozen=True)
class Launched(OfShift):
    pid: int
    owes_receipt: bool
    seed_is_typed: bool
    version: str | None = None
    birth: float | None = None
    entries: int = 0  # that had been seen by then


@dataclass(frozen=True)
class LaunchFailed(OfShift):
    why: str
    checkable: bool = False  # a Check finds the same fault, and so can tell when it has been mended


@dataclass(frozen=True)
class Seen(OfShift):
    """One look at the notes and then the chat, in that order. What could not be seen has its default."""

    activity: Activity = Activity.UNKNOWN
    notes: NotesReading | None = None
    pid: int | None = None
    birth: float | None = None
    can_type: bool = False
    at_rest: bool = False  # idle, and not just for the instant before a turn
    turn_begun: bool = False
    background: bool = False
    outage: bool = False
    typed_ago: float | None = None  # seconds since a person's last key
    foot: str | None = None  # of the screen, unless the chat is idle or busy
    draft_in_box: bool = False
    draft_comes_back: bool = False  # the harness gives back a draft that it has put aside
    is_attached: bool = True  # a person who can type is there
    drafts: str | None = None  # that one, and any that were set aside
    held_until: float | None = None
    worked: float = 0.0  # seconds spent busy since the last entry
    hooked: bool = False  # the harness runs our hooks
    memory: ChatMemory = ChatMemory()
    new_credentials: bool = False  # a new chat would get others than this one has
    bad_wrapper: str | None = None  # what our arguments did not reach; empty if they did; None if unknown
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)  # by id, for the messages in the inbox
    request: Request | None = None  # that the chat waits on, if a hook has told of it
    obstacle: str = ""  # why the latest message that was tried has not been delivered


@dataclass(frozen=True)
class Delivered(OfShift):
    message: Message


@dataclass(frozen=True)
class HandoverNeeded(OfShift):
    """Something other than a slot or an order calls for a handover."""

    reason: Reason


@dataclass(frozen=True)
class Admitted(OfShift):
    """The agent's turn in the queue of handovers has come."""


@dataclass(frozen=True)
class Checked(OfShift):
    problem: str | None
    notes: NotesReading | None = None
    rested: bool = False  # provably no turn since its own last entry or receipt
    unused: bool = False  # provably no turn since its receipt
    version: str | None = None  # of the harness as it is installed now


@dataclass(frozen=True)
class Rechecked(OfShift):
    problem: str | None


@dataclass(frozen=True)
class Exited(OfShift):
    how: str
    killed: bool  # by a signal, or lost with its holder
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)  # any that is not here is unknown
    by_logout: bool = False  # it may live, but has lost its login session, which is as good as a reboot


@dataclass(frozen=True)
class Swept(OfShift):
    ended: tuple[str, ...] = ()
    notes: NotesReading | None = None
    screen: str = ""
    is_recoverable: bool = False  # it left unwritten work, and a copy of it could be asked
    drafts: str = ""  # all that a person had typed and not sent
    likely_cause: str = ""  # if it died before it had its seed


@dataclass(frozen=True)
class StillAdopting(OfShift):
    why: str


@dataclass(frozen=True)
class Adopted(OfShift):
    notes: NotesReading | None = None
    is_recoverable: bool = False  # a copy of the old chat could be asked for notes


@dataclass(frozen=True)
class Recovered(OfShift):
    has_notes: bool


@dataclass(frozen=True)
class Reseeded(OfShift):
    owes_receipt: bool
    entries: int = 0
    was_recovered: bool = False
    missing: tuple[str, ...] = ()


Event = (
    Start
    | Stop
    | Restart
    | Removed
    | PutBack
    | Due
    | Resumed
    | Stalled
    | Vanished
    | InboxChanged
    | Tick
    | NotesInUse
    | Prepared
    | Launched
    | LaunchFailed
    | Seen
    | Delivered
    | HandoverNeeded
    | Admitted
    | Checked
    | Rechecked
    | Exited
    | Swept
    | StillAdopting
    | Adopted
    | Recovered
    | Reseeded
)
