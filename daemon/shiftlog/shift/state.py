"""What the machine knows about one agent.

A transition changes its own copy. Once `machine.advance` has returned a State, nothing changes it, so
any thread may read it. A name that ends in `_at` or `_until` is a wall time. Other times are awake times.
"""

from dataclasses import dataclass, field

from shiftlog.incidents.kinds import IncidentKind
from shiftlog.messages.message import Message, MessageKind
from shiftlog.shift.model import BEFORE_CHAT, BETWEEN_SHIFTS, Handover, Phase, Reason
from shiftlog.terminal.activity import Activity

RESTORED = "restored"  # in place of a boot's id, for a state that has come out of a backup


@dataclass
class Orders:
    """What the owner has ordered, kept apart from what the agent is doing."""

    wanted: bool = True
    resume_at: float | None = None  # from `stop --until`
    removed: bool = False  # it has left the config


@dataclass
class Retries:
    """A run of turns that the model's service has refused."""

    since: float
    latest: float  # when the run began, or the chat was last told to try again
    count: int = 0


@dataclass
class Turn:
    """A delivered message whose turn is not over."""

    id: int
    key: str
    job: str | None  # its name, if the message is a job's
    since: float
    was_refused: bool = False


@dataclass
class ChatState:
    """The current shift's chat. Each shift begins with a new one."""

    began_at: float | None = None
    began: float = 0.0
    pid: int | None = None
    birth: float | None = None  # tells this process from a later one with the same pid
    version: str | None = None  # of its harness
    seed_owed: bool = False
    activity: Activity = Activity.UNKNOWN
    activity_since: float = 0.0
    outage: bool = False  # it is failing through a fault of the service, which no new chat would cure
    question: str | None = None  # the foot of the screen while it is blocked
    request: str = ""  # the id of the hook that its `blocked` incident is for
    exit: str | None = None  # how it ended
    has_worked: bool = False  # one of its turns has gone through
    retries: Retries | None = None
    turns: list[Turn] = field(default_factory=list)
    sent: list[MessageKind] = field(default_factory=list)  # what shiftlog has put in its inbox
    reminded_after: int | None = None  # how many entries had been seen at the last reminder to write one
    was_refused: bool = False  # as it ended, so that a copy of it would be too
    clears: int = 0
    compactions: int = 0
    asked_before_compaction: int | None = None  # how many entries had been seen then
    put_off_at: float = 0.0  # the latest compaction that a hook put off
    mail_waits_since: float | None = None  # a message has been due since then, with the chat idle
    told_of_timers: bool = False  # the owner has been, that it did not set them again
    told_of_gap: bool = False
    entries_at_seed: int | None = None  # until it shows that it has read a seed that asks for no receipt

    @property
    def must_wait_it_out(self) -> bool:
        """Whether the chat's turns are refused for a reason that would stop a new chat too, and may pass."""
        return self.outage or self.activity in (Activity.LIMITED, Activity.OUT_OF_CREDIT)


@dataclass
class NextHandover:
    """The handover that has been called for and has not begun."""

    reason: Reason | None = None
    since: float | None = None
    held_until: float | None = None
    new_version: str | None = None  # of the harness as it is installed now, if that differs
    last_slot_at: float | None = None


@dataclass
class NotesRequest:
    """The wait for the last entry of a shift."""

    entries: int | None = None  # how many had been seen when it began
    since: float = 0.0


@dataclass
class Crashes:
    count: int = 0  # in a row
    deaths: int = 0  # of chats that had been healthy, since the last handover of any other kind
    calm_after: float = 0.0  # how long a chat must now live for those to count as over
    last_screen: str | None = None


@dataclass
class Timers:
    deadline: float | None = None  # of the phase
    ceiling: float | None = None  # the latest that the wait for notes can be stretched to
    ask_again: float | None = None
    receipt: float | None = None
    recheck: float | None = None  # whether a chat that could not start now could
    recheck_pause: float = 0.0


@dataclass
class State:
    phase: Phase = Phase.STOPPED
    detail: str | None = None  # what it is waiting for, or why it cannot start
    shift: int = 0
    boot: str = ""
    off_duty_since: float | None = None  # from closing one chat until the next has been launched
    has_lost_its_chat: bool = False  # that time began with a crash, or when nobody was looking
    orders: Orders = field(default_factory=Orders)
    chat: ChatState = field(default_factory=ChatState)
    due: NextHandover = field(default_factory=NextHandover)
    request: NotesRequest = field(default_factory=NotesRequest)
    crashes: Crashes = field(default_factory=Crashes)
    timers: Timers = field(default_factory=Timers)
    arrival: Handover | None = None  # the handover that starts this shift
    departure: Handover | None = None  # the one that ends it

    # These two have tables of their own, which commands write to as well. They are read before each step.
    inbox: list[Message] = field(default_factory=list)
    incidents: dict[IncidentKind, bool] = field(default_factory=dict)  # open ones: was an alert raised?

    def has_had(self, slot: float) -> bool:
        """Whether this slot has come before. A clock that is set back repeats none, unless by days."""
        return self.due.last_slot_at is not None and 0 <= self.due.last_slot_at - slot < 2 * 86400

    def has_waiting(self, *kinds: MessageKind) -> bool:
        return any(message.kind in kinds for message in self.inbox)

    @property
    def is_to_adopt(self) -> bool:
        """Whether `add --adopt` has begun a handover from a chat that has not been read yet."""
        return self.departure is not None and self.departure.reason is Reason.ADOPTED

    @property
    def next_tick(self) -> float | None:
        timers = self.timers
        times = (timers.deadline, timers.ask_again, timers.receipt, timers.recheck)
        return min((time for time in times if time is not None), default=None)

    @property
    def is_changing_chats(self) -> bool:
        """Whether the chat is on its way out or in, so that what is typed now could be lost."""
        if self.phase in (Phase.WAITING, Phase.QUEUED):
            return self.due.reason is not None and self.due.reason.is_an_order
        return self.phase not in (Phase.RUNNING, *BETWEEN_SHIFTS)

    @property
    def public(self) -> str:
        """The state as `status` names it."""
        if self.phase in (Phase.ADOPTING, *BEFORE_CHAT, Phase.STARTING):
            return "starting"
        if self.phase in (Phase.RUNNING, *BETWEEN_SHIFTS):
            return self.phase.value
        return "running" if self.phase is Phase.QUEUED else "handover"
