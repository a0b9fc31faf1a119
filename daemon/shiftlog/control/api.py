"""What a command can ask the daemon, and the shapes of the answers. Each goes as one line of JSON.

A command may be newer than the daemon that it talks to, so requests and keys are added, never changed.
"""

import json
from typing import Literal, NamedTuple, TypedDict

from shiftlog.errors import ShiftlogError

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


class Rename(NamedTuple):
    old: str
    new: str


class Doctor(NamedTuple):
    test_alert: bool


Request = GetStatus | Order | Reload | Notify | Rename | Doctor
_REQUESTS: dict[str, type[Request]] = {
    "get-status": GetStatus,
    "order": Order,
    "reload": Reload,
    "notify": Notify,
    "rename": Rename,
    "doctor": Doctor,
}
UNKNOWN_REQUEST = "the daemon does not know that request. Restart it after an upgrade."


def encode(request: Request) -> bytes:
    op = next(op for op, kind in _REQUESTS.items() if type(request) is kind)
    return json.dumps({"op": op, **request._asdict()}).encode() + b"\n"


def decode(line: bytes) -> Request:
    try:
        fields = json.loads(line)
        kind = _REQUESTS[fields["op"]]
        return kind(**{name: fields[name] for name in kind._fields if name in fields})
    except (ValueError, KeyError, TypeError):
        raise ShiftlogError(UNKNOWN_REQUEST) from None


# Answers. Times are ISO 8601, in the config's zone.


class Refusal(TypedDict):
    error: str
    exit_code: int


class OrderTaken(TypedDict):
    shifts: dict[str, int]  # for each agent, the first that would satisfy the order


class Changes(TypedDict):
    added: list[str]
    changed: list[str]
    removed: list[str]


class Daemon(TypedDict):
    running: bool
    pid: int | None
    answering: bool
    version: str | None


class Incident(TypedDict):
    id: int | None
    agent: str | None
    kind: str
    severity: str
    since: str | None
    message: str
    needs_a_person: bool


class Message(TypedDict):
    id: int
    kind: str
    sender: str
    text: str
    since: str | None
    expires_at: str | None


class Job(TypedDict):
    name: str
    next_at: str | None
    last_at: str | None
    last_result: str | None


class Usage(TypedDict):
    input: int  # without the cache
    cache_read: int
    cache_write: int
    output: int
    cost: float | None  # in dollars; None unless all of it is known
    known_cost: float | None  # of the part that is


class UsageOfADay(Usage):
    day: str
    agent: str
    model: str
    handovers: Usage  # the part that went on signing for notes, writing them and recovering them


class Hold(TypedDict):
    until: str | None
    reason: str


class EndedWithIt(TypedDict):
    kind: str
    text: str


class Handover(TypedDict):
    agent: str
    number: int
    reason: str
    begun_at: str | None
    asked_at: str | None
    request_delivered: bool
    stopped_at: str | None
    started_at: str | None
    notes: str | None
    stop: str | None
    exit: str | None
    last_note_at: str | None
    gap_seconds: float | None
    commits: list[str] | None
    subjects: list[str]
    changed_files: int | None
    posts: int | None
    missing: list[str]
    tokens: dict[str, int] | None
    transcript: str | None
    archived: int
    warnings: list[str]
    losses: list[str]
    ended_processes: list[str]
    left_running: list[str]
    ended_with_it: list[EndedWithIt]
    recovered: bool
    recovered_notes: str | None
    not_recovered: str | None  # why, if there was work to recover
    shift: int | None  # that ended, if its transcript was found
    receipt: str
    receipt_at: str | None
    found: str | None
    draft: str | None


class Agent(TypedDict):
    name: str
    state: str
    activity: str
    doing: str
    detail: str | None
    pid: int | None
    shift: int
    last_note_at: str | None
    next_restart_at: str | None
    receipt: str | None
    receipt_at: str | None
    last_handover: Handover | None
    started_at: str | None
    found: str | None
    hold: Hold | None
    stopped_until: str | None
    context_tokens: int | None
    context_fill: float | None
    question: str | None
    last_screen: str | None
    memory_bytes: int | None
    inbox: list[Message]
    jobs: list[Job]
    usage: Usage  # today's
    daily_tokens: int | None
    problems: list[str]
    remarks: list[str]


class Status(TypedDict):
    at: str | None
    daemon: Daemon
    needs_a_person: bool
    incidents: list[Incident]
    warnings: list[str]
    remarks: list[str]
    agents: list[Agent]
