"""What the machine knows about one agent."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Phase(StrEnum):
    STOPPED = "stopped"
    LAUNCHING = "launching"  # marking the notes, composing the seed, starting the holder
    STARTING = "starting"  # the chat lives, and the seed's turn has not begun
    RUNNING = "running"
    WAITING = "waiting"  # for a quiet moment
    QUEUED = "queued"  # for its turn among the agents
    CHECKING = "checking"  # that a new chat could start
    ASKING = "asking"  # for notes
    CLOSING = "closing"  # TERM was sent
    KILLING = "killing"  # KILL was sent
    SWEEPING = "sweeping"  # the chat is gone; its other processes are being ended
    BACKOFF = "backoff"
    FAILED = "failed"


ENDING = (Phase.CLOSING, Phase.KILLING)
ON_DUTY = (Phase.STARTING, Phase.RUNNING, Phase.WAITING, Phase.QUEUED, Phase.CHECKING)
WITH_CHAT = (*ON_DUTY, Phase.ASKING, *ENDING)
PAUSED = (Phase.BACKOFF, Phase.FAILED)


class Activity(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    BLOCKED = "blocked"
    LIMITED = "limited"
    LOGGED_OUT = "logged-out"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    FIRST = "first"  # an agent's very first start: it has a receipt, but is no handover
    SCHEDULE = "schedule"
    MANUAL = "manual"
    STOP = "stop"
    CRASH = "crash"
    REBOOT = "reboot"
    CONTEXT = "context"
    MEMORY = "memory"

    @property
    def is_an_order(self) -> bool:
        """A person asked for it, so it waits for no quiet moment."""
        return self in (Reason.MANUAL, Reason.STOP)


class NotesOutcome(StrEnum):
    WRITTEN = "written"
    NONE = "none"
    NOT_NEEDED = "not-needed"


class Ending(StrEnum):
    CLEAN = "clean"
    FORCED = "forced"
    CRASHED = "crashed"


class Receipt(StrEnum):
    PENDING = "pending"
    VERIFIED = "verified"
    UNVERIFIED = "unverified"
    MISSING = "missing"
    NOT_NEEDED = "not-needed"


class Message(StrEnum):
    """What shiftlog types. Each is a template in agents/messages, but for the seed."""

    SEED = "seed"
    SEED_AGAIN = "seed-again"
    REQUEST = "request"
    REQUEST_AGAIN = "request-again"
    SIGN = "sign"
    NOTE = "note"


class Limits(Protocol):
    """The part of an agent's config that the machine reads. All times are seconds."""

    @property
    def quiet_for(self) -> float: ...
    @property
    def defer_limit(self) -> float: ...
    @property
    def flush_timeout(self) -> float: ...
    @property
    def flush_ceiling(self) -> float: ...
    @property
    def stop_timeout(self) -> float: ...
    @property
    def receipt_timeout(self) -> float: ...
    @property
    def remind_after(self) -> float | None: ...
    @property
    def limit_wait(self) -> float: ...
    @property
    def skip_idle(self) -> bool: ...
    @property
    def backoff(self) -> float: ...
    @property
    def backoff_limit(self) -> float: ...
    @property
    def max_crashes(self) -> int: ...
    @property
    def healthy_after(self) -> float: ...
    @property
    def retry_failed(self) -> float: ...


@dataclass(frozen=True)
class Handover:
    """One row of the audit. Times are wall times."""

    number: int
    reason: Reason
    begun_at: float
    asked_at: float | None = None
    request_delivered: bool = False
    notes: NotesOutcome | None = None
    stop: Ending | None = None
    exit: str | None = None  # how the old chat's process ended
    stopped_at: float | None = None
    last_note_at: float | None = None
    ended: tuple[str, ...] = ()  # other processes that were ended with it
    draft: str | None = None
    started_at: float | None = None
    receipt: Receipt = Receipt.PENDING
    receipt_at: float | None = None
    found: str | None = None  # what the new chat said when it signed


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.STOPPED
    wanted: bool = True  # what the operator wants, kept apart from what is
    resume_at: float | None = None  # the wall time of `stop --until`
    shift: int = 0
    boot: str = ""
    pid: int | None = None
    activity: Activity = Activity.UNKNOWN
    question: str | None = None  # the foot of the screen while it is blocked
    detail: str | None = None  # what it is waiting for, or why it cannot start
    version: str | None = None  # of the harness that runs this shift
    new_version: str | None = None  # the one found for the next, if it differs
    began_at: float | None = None  # wall time
    began: float = 0.0  # awake time, like every deadline below

    deadline: float | None = None  # of the phase
    ceiling: float | None = None  # the latest that the wait for notes can be stretched to
    asked: float = 0.0
    ask_again: float | None = None
    receipt_due: float | None = None

    seed_owed: bool = False
    outbox: Message | None = None  # to be typed at the first safe moment
    sent: tuple[Message, ...] = ()  # what has been put in the outbox in this shift
    due: Reason | None = None  # the handover that has been called for and has not begun
    due_since: float | None = None  # awake time
    held_until: float | None = None  # wall time
    last_slot: float | None = None
    entries: int = 0  # how many entries had been seen when notes were asked for
    reminded_at: int | None = None  # how many had been seen at the last reminder to write one
    reminders: int = 0
    crashes: int = 0
    last_screen: str | None = None  # of a chat that keeps crashing
    troubles: tuple[str, ...] = ()  # alerts that have gone out and have not cleared

    arrival: Handover | None = None  # the handover that starts this shift
    departure: Handover | None = None  # the one that ends it

    def has_had(self, slot: float) -> bool:
        """A clock that is set back repeats no slot, unless it had been days ahead."""
        return self.last_slot is not None and 0 <= self.last_slot - slot < 2 * 86400

    @property
    def has_chat_on_duty(self) -> bool:
        return self.phase in ON_DUTY

    @property
    def wake(self) -> float | None:
        """The awake time of the next Tick."""
        times = (self.deadline, self.ask_again, self.receipt_due)
        return min((at for at in times if at is not None), default=None)

    @property
    def public(self) -> str:
        """The state as `status` names it."""
        if self.phase in (Phase.LAUNCHING, Phase.STARTING):
            return "starting"
        if self.phase in (Phase.STOPPED, Phase.RUNNING, *PAUSED):
            return self.phase.value
        return "running" if self.phase is Phase.QUEUED else "handover"
