"""What can happen to an agent."""

from dataclasses import dataclass

from shiftlog.shift.model import Activity, Message, Reason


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
class Due:
    """A slot of the schedule has come. `passed` are earlier ones that went by unseen."""

    slot: float
    passed: tuple[float, ...] = ()


@dataclass(frozen=True)
class Resumed:
    """A daemon takes the agent on. `living` is the shift that a holder has, if one answers."""

    living: int | None = None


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


@dataclass(frozen=True)
class Tick(OfShift):
    pass


@dataclass(frozen=True)
class Launched(OfShift):
    pid: int
    owes_receipt: bool
    seed_is_typed: bool
    version: str | None = None


@dataclass(frozen=True)
class LaunchFailed(OfShift):
    why: str


@dataclass(frozen=True)
class Seen(OfShift):
    """One look at the notes and then the chat, in that order."""

    activity: Activity
    notes: NotesReading
    pid: int | None = None
    can_type: bool = False
    turn_begun: bool = False
    background: bool = False
    typed_ago: float | None = None  # seconds since a person's last key
    question: str | None = None
    draft: str | None = None
    held_until: float | None = None
    worked: float = 0.0  # seconds spent busy since the last entry
    steady_for: float = 0.0  # seconds at this activity
    hooked: bool = False  # the harness runs our hooks
    context_full: bool = False


@dataclass(frozen=True)
class Outgrown(OfShift):
    reason: Reason


@dataclass(frozen=True)
class Admitted(OfShift):
    """Its turn in the queue has come."""


@dataclass(frozen=True)
class Typed(OfShift):
    message: Message


@dataclass(frozen=True)
class Checked(OfShift):
    problem: str | None
    notes: NotesReading
    rested: bool  # provably no turn since its own last entry or receipt
    unused: bool = False  # provably no turn since its receipt
    version: str | None = None  # of the harness as it is installed now


@dataclass(frozen=True)
class Exited(OfShift):
    how: str
    killed: bool  # by a signal, or lost with its holder
    notes: NotesReading


@dataclass(frozen=True)
class Swept(OfShift):
    ended: tuple[str, ...]
    notes: NotesReading
    screen: str = ""


Event = (
    Start
    | Stop
    | Restart
    | Due
    | Resumed
    | Tick
    | Launched
    | LaunchFailed
    | Seen
    | Outgrown
    | Admitted
    | Typed
    | Checked
    | Exited
    | Swept
)
