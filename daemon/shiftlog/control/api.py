"""What a command can ask the daemon, and the shapes of the answers. Each is a frame of terminal/protocol.py.

A command may be newer than the daemon that it talks to, so requests and keys are added, never changed.
"""

from typing import Literal, NamedTuple, TypedDict

from shiftlog.errors import ShiftlogError
from shiftlog.terminal.protocol import Header

Verb = Literal["start", "stop", "restart"]

# Requests


class GetStatus(NamedTuple):
    name: str | None = None


class Order(NamedTuple):
    order: Verb
    agents: list[str]
    now: bool = False
    until: float | None = None


class Reload(NamedTuple):
    pass


class Notify(NamedTuple):
    """A command has changed an agent's inbox, or the incidents, in the journal."""

    agent: str | None


class FollowPairing(NamedTuple):
    """`pair` has changed the pairing."""


class Rename(NamedTuple):
    old: str
    new: str


class Doctor(NamedTuple):
    test_alert: bool


Request = GetStatus | Order | Reload | Notify | FollowPairing | Rename | Doctor
_REQUESTS: dict[str, type[Request]] = {
    "get-status": GetStatus,
    "order": Order,
    "reload": Reload,
    "notify": Notify,
    "follow-pairing": FollowPairing,
    "rename": Rename,
    "doctor": Doctor,
}


def op_of(request: Request) -> str:
    return next(op for op, kind in _REQUESTS.items() if type(request) is kind)


def request_in(header: Header) -> Request:
    try:
        kind = _REQUESTS[header["op"]]
        return kind(**{name: header[name] for name in kind._fields if name in header})
    except (KeyError, TypeError):
        raise ShiftlogError("the daemon does not know that request. Restart it after an upgrade.") from None


# Answers. That to GetStatus is in report/schema.py.


class Refusal(TypedDict):
    error: str
    exit_code: int


class OrderTaken(TypedDict):
    shifts: dict[str, int]  # for each agent, the first that would satisfy the order


class Changes(TypedDict):
    added: list[str]
    changed: list[str]
    removed: list[str]
