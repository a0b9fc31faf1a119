"""The words of the machine: phases, reasons, and one row of the audit."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Phase(StrEnum):
    STOPPED = "stopped"
    ADOPTING = "adopting"  # a chat that shiftlog did not start is read into the history, once it has ended
    PREPARING = "preparing"  # freezing the settings, marking the notes, composing the seed
    LAUNCHING = "launching"  # starting the holder and the chat
    STARTING = "starting"  # the chat lives, and the seed's turn has not begun
    RUNNING = "running"
    RESEEDING = "reseeding"  # the chat was cleared: recovering its notes, and composing another seed
    WAITING = "waiting"  # for a quiet moment
    QUEUED = "queued"  # for its turn among the agents
    CHECKING = "checking"  # that a new chat could start
    ASKING = "asking"  # for notes
    CLOSING = "closing"  # TERM was sent
    KILLING = "killing"  # KILL was sent
    SWEEPING = "sweeping"  # whatever is left of the shift is being ended
    RECOVERING = "recovering"  # a copy of the chat is asked for the notes that it did not write
    BACKOFF = "backoff"
    FAILED = "failed"


BEFORE_CHAT = (Phase.PREPARING, Phase.LAUNCHING)
ON_DUTY = (Phase.STARTING, Phase.RUNNING, Phase.RESEEDING, Phase.WAITING, Phase.QUEUED, Phase.CHECKING)
ENDING = (Phase.CLOSING, Phase.KILLING)
WATCHED = (*ON_DUTY, Phase.ASKING)  # the chat is looked at, and may be sent messages
WITH_CHAT = (*WATCHED, *ENDING)
PAUSED = (Phase.BACKOFF, Phase.FAILED)
BETWEEN_SHIFTS = (Phase.STOPPED, *PAUSED)


class Reason(StrEnum):
    FIRST = "first"  # an agent's very first start: it has a receipt, but is no handover
    ADOPTED = "adopted"  # from a chat that shiftlog did not start
    SCHEDULE = "schedule"
    MANUAL = "manual"
    STOP = "stop"
    CRASH = "crash"
    REBOOT = "reboot"
    CONTEXT = "context"
    MEMORY = "memory"
    CLEAR = "clear"  # a person cleared the chat, and its process lives on
    FAILING = "failing"
    SETTINGS = "settings"  # its credentials were mended, or its notes file was given to another agent

    @property
    def is_an_order(self) -> bool:
        """Whether a person asked for the handover. Such a one waits for no quiet moment."""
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


class Recovery(StrEnum):
    DUE = "due"
    RECOVERED = "recovered"
    FAILED = "failed"
    SKIPPED = "skipped"  # in a crash loop, or while the model's service refuses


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
    def recover_notes(self) -> bool: ...
    @property
    def recover_timeout(self) -> float: ...
    @property
    def remind_after(self) -> float | None: ...
    @property
    def unresponsive_after(self) -> float | None: ...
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


@dataclass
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
    recovery: Recovery | None = None  # None if there was nothing to recover, or no way
    started_at: float | None = None
    receipt: Receipt = Receipt.PENDING
    receipt_at: float | None = None
    found: str | None = None  # what the new chat said when it signed
