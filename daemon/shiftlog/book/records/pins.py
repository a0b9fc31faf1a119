"""Pins: who made each standing rule, and in what words.

A pin is a small file apart from the rule's record, so that it outlasts any rewriting or deletion of that.
It lies in the notebook, so that it follows the record through branches and clones.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.place import PINS, Place
from shiftlog.book.records import hashes, ids, reviews
from shiftlog.book.records.record import Record
from shiftlog.system import files


class Pin(NamedTuple):
    id: str
    title: str
    body: str
    by: str
    by_agent: bool  # an agent's own rule, which any agent may change
    changed_by: str = ""  # the agent that last changed a person's rule with a command


def is_rule(record: Record) -> bool:
    return record.get_bool("pinned") and record.state == "active" and reviews.stance(record) != "reject"


def wording(title: str, body: str) -> str:
    """A hash of a rule's words. Wrapping its lines differently does not change it."""
    return hashes.of([title.split(), body.split()])


def path_of(place: Place, audience: str, record_id: str) -> Path:
    name = f"{ids.slug(record_id, 100)}-{hashes.of(record_id)[:6]}.json"  # two ids can have one slug
    return Path(place.audience_folders[audience], PINS, name)


def read(path: Path) -> Pin | None:
    """The pin in a file, or None if that is missing or damaged."""
    try:
        stored = json.loads(path.read_bytes())
        pin = Pin(**{key: stored[key] for key in Pin._fields})
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        return None
    texts = (pin.id, pin.title, pin.body, pin.by, pin.changed_by)
    return pin if all(isinstance(text, str) for text in texts) else None


def write(path: Path, pin: Pin) -> None:
    files.write(path, json.dumps(pin._asdict(), indent=2, ensure_ascii=False) + "\n", 0o644)


def all_of(place: Place, audience: str) -> Iterator[Pin]:
    for path in sorted(Path(place.audience_folders[audience], PINS).glob("*.json")):
        if (pin := read(path)) and path == path_of(place, audience, pin.id):
            yield pin
