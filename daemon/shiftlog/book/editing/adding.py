"""Adding a record. Call this inside `Notebook.writing`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from shiftlog.book.cache import evidence
from shiftlog.book.editing import changes, rules
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import sources
from shiftlog.book.records.record import Link, Record


@dataclass(frozen=True)
class NewRecord:
    """A record as it was asked for, before any check."""

    type: str
    title: str
    audience: str = "project"
    body: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # other keys of the front matter
    links: Sequence[Link] = ()  # their targets' ids may be shortened
    reason: str | None = None  # why it supersedes another
    proposed: bool = False
    guarded: bool = False
    original: sources.OriginalFile | None = None


def add(book: Notebook, new: NewRecord) -> Record:
    """Check and save a record. If it is active, close what it supersedes or answers."""
    record = book.new(new.type, new.title, new.audience)
    record.body = new.body
    state = "proposed" if new.proposed or new.guarded else "active"
    record.set(**new.fields, guarded=new.guarded, state=state)
    links = [rules.checked_link(book, record, link.relation, link.target) for link in new.links]
    record.set_links(links)
    record.set(premises=evidence.premise_hashes(book.db, record.targets("relies-on")))
    if rules.supersedes_frozen(book, record):
        record.set(guarded=True, state="proposed")  # what was reviewed is replaced only by what is reviewed
    rules.check_and_clean(record)
    if record.state == "proposed":
        record.set(replaces_because=new.reason)
    log_text = f"Added as {record.state}"
    if new.reason:
        log_text += f": {new.reason}"
    try:
        if new.original:
            sources.take_in(book.place, record, new.original)
        book.create(record, log_text)
    except BaseException:
        if not record.path.exists():
            sources.discard_copy(book.place, record)
        raise
    changes.close_replaced(book, record, new.reason)
    return record
