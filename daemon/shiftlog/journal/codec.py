"""The machine's records as JSON. A missing field takes its default, so fields can be added freely."""

import json
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import Any

from shiftlog.shift.model import (
    Activity,
    Ending,
    Handover,
    Message,
    NotesOutcome,
    Phase,
    Reason,
    Receipt,
    State,
)

_HANDOVER: dict[str, Callable[[Any], Any]] = {
    "reason": Reason,
    "notes": NotesOutcome,
    "stop": Ending,
    "receipt": Receipt,
    "ended": tuple,
}
_STATE: dict[str, Callable[[Any], Any]] = {
    "phase": Phase,
    "activity": Activity,
    "outbox": Message,
    "sent": lambda sent: tuple(map(Message, sent)),
    "due": Reason,
    "troubles": tuple,
    "arrival": lambda stored: Handover(**_values(Handover, stored, _HANDOVER)),
    "departure": lambda stored: Handover(**_values(Handover, stored, _HANDOVER)),
}


def dump(record: State | Handover) -> str:
    return json.dumps(asdict(record), separators=(",", ":"))


def state(stored: str) -> State:
    return State(**_values(State, json.loads(stored), _STATE))


def handover(stored: str) -> Handover:
    return Handover(**_values(Handover, json.loads(stored), _HANDOVER))


def _values(
    kind: type[Any], stored: dict[str, Any], readers: dict[str, Callable[[Any], Any]]
) -> dict[str, Any]:
    values = {item.name: stored[item.name] for item in fields(kind) if item.name in stored}
    return values | {
        name: read(values[name]) for name, read in readers.items() if values.get(name) is not None
    }
