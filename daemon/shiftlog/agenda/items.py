"""The things on an agenda."""

from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum

from shiftlog.agenda.proof import Proof
from shiftlog.times import local_time

OWNER = "owner"  # in place of an agent's name


class Kind(StrEnum):
    ORDER = "order"  # a standing instruction that is proved to be the owner's
    PIN = "pin"  # an entry that an agent keeps in view, on its own word
    TODO = "todo"
    QUESTION = "question"


class State(StrEnum):
    OPEN = "open"
    DONE = "done"
    ANSWERED = "answered"
    REPLACED = "replaced"
    EXPIRED = "expired"


@dataclass
class Item:
    id: str
    agent: str | None  # None for an order to all
    kind: Kind
    text: str
    by: str  # who worded the text: OWNER, or the agent
    since: float
    until: float | None = None
    due: float | None = None
    proof: Proof | None = None  # of an order that a chat recorded
    choices: tuple[str, ...] = ()
    replaces: str | None = None
    state: State = State.OPEN
    ended_at: float | None = None
    ended_by: str | None = None
    ending: str = ""  # why it ended; or the answer
    ending_proof: Proof | None = None

    @property
    def is_open(self) -> bool:
        return self.state is State.OPEN

    def as_json(self, tz: tzinfo) -> dict[str, object]:
        return {
            "id": self.id,
            "agent": self.agent,
            "kind": self.kind,
            "text": self.text,
            "by": self.by,
            "since": local_time.iso(self.since, tz),
            "until": local_time.iso(self.until, tz),
            "due": local_time.iso(self.due, tz),
            "quote": self.proof and self.proof.words,
            "choices": self.choices,
            "state": self.state,
            "ended_at": local_time.iso(self.ended_at, tz),
            "ended_by": self.ended_by,
            "ending": self.ending or None,
            "ending_quote": self.ending_proof and self.ending_proof.words,
            "replaces": self.replaces,
        }
