"""The JSON that `status`, `audit` and `usage` print. Times are ISO 8601, in the config's zone.

Scripts rely on these keys, so they are added to and never changed.
"""

from typing import TypedDict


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
    request: dict[str, object] | None  # its `tool` and `input`


class Message(TypedDict):
    id: int
    kind: str
    sender: str  # a name
    by: str  # what kind of sender that is
    text: str
    since: str | None
    expires_at: str | None


class Job(TypedDict):
    name: str
    next_at: str | None
    last_at: str | None
    last_result: str | None  # how far its message got
    outcome: str | None  # how its work went
    reply: str | None
    why: str | None  # if its `only_if` went wrong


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
    working_on: str | None  # in the words of the message that began its turn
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
