"""The things that a history holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.messages.sender import Speaker

# Two remarks of shiftlog's that a seed goes by.
CLEARED = "The chat was cleared."
REFUSED = "The model's service refused this turn."
# How the harness's message about each withdrawn one begins.
WITHDRAWN = "A rewind withdrew this message. What was done for it is not undone: "
WITHDRAWN_LENGTH = 200  # characters of the message that follow


class Kind(StrEnum):
    MESSAGE = "message"
    REPLY = "reply"
    ACTION = "action"


@dataclass(slots=True)
class Event:
    at: float
    kind: Kind
    by: Speaker
    text: str
    outcome: ActionOutcome | None = None
    output: str = ""
    role: Role | None = None
    tool: str = ""
    in_subagent: bool = False
    sender: str = ""  # of a message: the name of the colleague, job or poster, if it is known
    is_typed_by_owner: bool = False  # at the terminal, not through shiftlog. No file keeps this
    shift: int = 0  # these two are known once it has been read from a file
    line: int = 0

    @property
    def described(self) -> str:
        """The event's text, after the name of its tool unless that is a shell."""
        is_plain = self.role in (Role.RUN, None) or self.text.startswith("shiftlog ")
        return self.text if is_plain else f"{self.tool} {self.text}".strip()

    @property
    def is_work(self) -> bool:
        """Whether the event is work, which a chat should write down before it ends."""
        if self.kind is Kind.ACTION:
            return self.role is not Role.OWN and not (
                self.role is Role.SCRIPT and self.outcome is ActionOutcome.DONE
            )
        return self.kind is Kind.MESSAGE and self.by is not Speaker.SHIFTLOG


def withdrawn(events: Sequence[Event]) -> list[Event]:
    """The messages that a rewind has withdrawn."""
    standing, gone = dict[str, list[Event]](), []
    for event in events:
        if event.kind is not Kind.MESSAGE:
            continue
        if event.by is not Speaker.HARNESS or not event.text.startswith(WITHDRAWN):
            standing.setdefault(event.text[:WITHDRAWN_LENGTH].strip(), []).append(event)
        elif same := standing.get(event.text.removeprefix(WITHDRAWN)):
            gone.append(same.pop())
    return gone
