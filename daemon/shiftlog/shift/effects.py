"""What the machine asks for. Work is safe to do twice; writes are journalled with the new state."""

from dataclasses import dataclass

from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.incidents.request import Request
from shiftlog.messages.drafts import DraftPolicy
from shiftlog.messages.message import DeliveryResult, Message, MessageKind, Route, TurnResult
from shiftlog.shift.model import Handover

# Work


@dataclass(frozen=True)
class Adopt:
    """Read a chat that shiftlog did not start into the history."""


@dataclass(frozen=True)
class Prepare:
    """Freeze the settings, mark the notes and compose the seed. Answers Prepared, or why not."""


@dataclass(frozen=True)
class Launch:
    """Start the holder and the chat. Answers Launched or LaunchFailed."""


@dataclass(frozen=True)
class Look:
    """Look at the notes and the chat. Answers Seen, whatever goes wrong; or Exited."""


@dataclass(frozen=True)
class Deliver:
    """Type a message, or leave it for a hook. Answers Delivered, or nothing if the chat lacks it so far."""

    message: Message
    route: Route
    draft_policy: DraftPolicy


@dataclass(frozen=True)
class Check:
    """Check that a new chat could start. Answers Checked."""


@dataclass(frozen=True)
class Recheck:
    """Check again whether a new chat could start. Answers Rechecked."""


@dataclass(frozen=True)
class Close:
    """Signal the chat to exit. Answers Exited, once it has."""

    kill: bool


@dataclass(frozen=True)
class Sweep:
    """End all that is left of the shift. Answers Swept only once nothing is."""


@dataclass(frozen=True)
class Recover:
    """Ask a copy of the chat for its notes. Answers Recovered."""


@dataclass(frozen=True)
class Reseed:
    """For a chat that was cleared: recover its notes, mark them and compose a seed. Answers Reseeded."""


# Writes to the journal


@dataclass(frozen=True)
class SaveHandover:
    handover: Handover


@dataclass(frozen=True)
class SeedRead:
    """The chat has shown that it read its seed, so the next one starts where that one ended."""


@dataclass(frozen=True)
class ShiftEnded:
    """The shift is over, so its notes file is free for another chat."""


@dataclass(frozen=True)
class Missed:
    slot: float
    why: str


@dataclass(frozen=True)
class OpenIncident:
    """Open an incident, or bring an open one up to date."""

    kind: IncidentKind
    text: str
    alert: bool = True
    severity: Severity | None = None  # if not the kind's own
    topic: str | None = None
    request: Request | None = None


@dataclass(frozen=True)
class CloseIncident:
    kind: IncidentKind
    all_clear: str | None  # sent if the incident had an alert; None when another takes its place
    topic: str | None = None


@dataclass(frozen=True)
class AddMessage:
    kind: MessageKind


@dataclass(frozen=True)
class EndMessage:
    id: int
    outcome: DeliveryResult


@dataclass(frozen=True)
class ReturnMessage:
    """Let a message wait in the inbox again, since the chat that it was handed to did not take it."""

    id: int


@dataclass(frozen=True)
class SetTurn:
    """Record how the turn stands that a message began."""

    id: int
    result: TurnResult
    reply: str | None = None


@dataclass(frozen=True)
class RepeatJob:
    """Put a job back in the inbox, since its chat has ended with its turn still refused."""

    id: int


PhaseWork = Adopt | Prepare | Launch | Check | Close | Sweep | Recover | Reseed
Work = PhaseWork | Look | Deliver | Recheck
Write = (
    SaveHandover
    | SeedRead
    | ShiftEnded
    | Missed
    | OpenIncident
    | CloseIncident
    | AddMessage
    | EndMessage
    | ReturnMessage
    | SetTurn
    | RepeatJob
)
Effect = Work | Write
