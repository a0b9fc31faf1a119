"""What the machine asks for. Work is safe to do twice; records are journalled with the new state."""

from dataclasses import dataclass

from shiftlog.shift.model import Handover, Message


@dataclass(frozen=True)
class Launch:
    """Mark the notes, compose the seed and start the chat. Answers Launched or LaunchFailed."""


@dataclass(frozen=True)
class Look:
    """Answers Seen."""


@dataclass(frozen=True)
class Check:
    """Could a new chat start? Answers Checked."""


@dataclass(frozen=True)
class Type:
    """Answers Typed, or nothing if it was not safe."""

    message: Message


@dataclass(frozen=True)
class Close:
    kill: bool


@dataclass(frozen=True)
class Sweep:
    """End all that is left of the shift. Answers Swept only once nothing is."""


@dataclass(frozen=True)
class SaveHandover:
    handover: Handover


@dataclass(frozen=True)
class SeedDelivered:
    """From now on this shift's seed is "the previous seed"."""


@dataclass(frozen=True)
class Missed:
    slot: float
    why: str


@dataclass(frozen=True)
class Alert:
    kind: str
    message: str
    cleared: bool = False


Work = Launch | Look | Check | Type | Close | Sweep
Effect = Work | SaveHandover | SeedDelivered | Missed | Alert
