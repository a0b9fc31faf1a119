"""Keeping the pins in step with the rules. A person's change moves a pin, and an agent's does not."""

import os
import re
import sqlite3
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.book.cache import queries
from shiftlog.book.place import Place
from shiftlog.book.records import parsing, pins
from shiftlog.book.records.pins import Pin
from shiftlog.book.records.record import Record

_PINNING_ENTRY = re.compile(r"Added as|Edited: .*\bpinned\b")


class Actor(NamedTuple):
    name: str
    is_agent: bool


def follow_change(place: Place, actor: Actor, before: Record | None, after: Record, tz: tzinfo) -> None:
    """Update a record's pin after a command has changed the record, or with no `before` has added it."""
    path = pins.path_of(place, after.audience, after.id)
    pin, is_rule = pins.read(path), pins.is_rule(after)
    if before is None or pin is None:
        if is_rule and actor.is_agent and before and before.get_bool("pinned"):  # to accept is not to pin
            pins.write(path, _pin_from_log(after, actor, tz))
        elif is_rule:
            pins.write(path, Pin(after.id, after.title, after.body, *actor))
    elif _as_a_rule(before) == _as_a_rule(after):
        return
    elif actor.is_agent and not pin.by_agent:
        pins.write(path, pin._replace(changed_by="" if _stands(after, pin) else actor.name))
    elif not is_rule and (pins.is_rule(before) or after.state == "closed" != before.state):
        path.unlink()
    elif pin.by_agent:
        pins.write(path, Pin(after.id, after.title, after.body, *actor))
    else:  # a person answers only for the part that they changed
        title = pin.title if after.title == before.title else after.title
        pin = pin._replace(title=title, body=pin.body if after.body == before.body else after.body)
        pins.write(path, pin._replace(changed_by="") if _stands(after, pin) else pin)


def vouch(place: Place, person: str, record: Record) -> None:
    """Pin a record's present words in a person's name. If the record is not a rule, remove its pin."""
    path = pins.path_of(place, record.audience, record.id)
    if pins.is_rule(record):
        pins.write(path, Pin(record.id, record.title, record.body, person, by_agent=False))
    else:
        path.unlink(missing_ok=True)


def adopt(place: Place, person: str, record: Record) -> None:
    """Put a rule's pin in a person's name, if an agent pinned it."""
    pin = pins.read(pins.path_of(place, record.audience, record.id))
    if pin and pin.by_agent:
        vouch(place, person, record)


def add_missing(db: sqlite3.Connection, place: Place, actor: Actor, tz: tzinfo) -> None:
    """Give a pin to each rule that has none, as one that was imported or written by hand."""
    for row in queries.select(db, f"{queries.RULE} AND NOT rejected"):
        path = pins.path_of(place, row["audience"], row["id"])
        is_writable = os.access(place.audience_folders[row["audience"]], os.W_OK)  # not all are, in a sandbox
        if is_writable and not pins.read(path):
            pins.write(path, _pin_from_log(parsing.load(Path(row["path"]), row["audience"]), actor, tz))


def _pin_from_log(record: Record, actor: Actor, tz: tzinfo) -> Pin:
    """The pin of a rule that was pinned earlier. It is a person's, unless the log shows an agent's hand."""
    authors = [entry.author for entry in record.entries(tz) if _PINNING_ENTRY.match(entry.text)]
    name, _, harness = ((authors and authors[-1]) or record.get_text("by")).partition("/")
    by_agent = bool(harness) or (actor.is_agent and name == actor.name)
    return Pin(record.id, record.title, record.body, name, by_agent)


def _as_a_rule(record: Record) -> tuple[bool, str, str]:
    """The parts of a record that matter to its pin."""
    return pins.is_rule(record), record.state, pins.wording(record.title, record.body)


def _stands(record: Record, pin: Pin) -> bool:
    """Whether a record is a rule, in the words of its pin."""
    return pins.is_rule(record) and pins.wording(record.title, record.body) == pins.wording(
        pin.title, pin.body
    )
