"""Changing a record: its content, links, owner and state. Call these inside `Notebook.writing`."""

from collections.abc import Callable
from typing import Any

from shiftlog.book import focus
from shiftlog.book.cache import evidence, queries
from shiftlog.book.editing import rules
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import reviews
from shiftlog.book.records.record import CLAIM_TYPES, CLOSING_RELATIONS, Link, Record
from shiftlog.book.upkeep import pinning
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.text.formatting import one_line

# These are no part of what a record says, so they can change even when it is frozen.
_BOOKKEEPING_KEYS = {"tags", "review_by", "triggers", "document", "owner", "hold"}


class TakenError(ShiftlogError):
    """The task already has another owner."""

    def __init__(self, task_id: str, owner: str) -> None:
        self.whose = one_line(f"{task_id} is {owner}'s.")
        super().__init__(f"{self.whose} Ask them first, then add --take.")


def revise(book: Notebook, record: Record, alter: Callable[[Record], object], log_text: str) -> Record:
    """Change what a record says. Whoever does so becomes an author, and so cannot review it."""

    def alter_as_author(current: Record) -> None:
        rules.refuse_if_frozen(current)
        alter(current)
        if current.type in CLAIM_TYPES and not reviews.is_author(current, book.actor):
            current.set(editors=[*current.get_list("editors"), book.actor])

    return book.change(record, alter_as_author, log_text)


def edit(book: Notebook, record: Record, fields: dict[str, Any], body: str | None) -> Record:
    """Set keys of the front matter, and the body unless that is None."""

    def alter(current: Record) -> None:
        current.set(**fields)
        if body is not None:
            current.body = body
        rules.check_and_clean(current)

    edited = [*fields] if body is None else [*fields, "body"]
    log_text = f"Edited: {', '.join(edited)}"
    if _BOOKKEEPING_KEYS.issuperset(edited):
        return book.change(record, lambda current: current.set(**fields), log_text)
    record = revise(book, record, alter, log_text)
    if fields.get("pinned") and not book.is_agent:
        pinning.adopt(book.place, book.actor, record)
    return record


def link(book: Notebook, record: Record, relation: str, target_name: str, reason: str | None) -> Record:
    """Add a link. Adding a relies-on link again confirms the record against its premise's present content."""
    new = rules.checked_link(book, record, relation, target_name)
    if relation == "supersedes" and rules.is_frozen(book.get(new.target)) and not record.is_guarded:
        raise ShiftlogError(f"{new.target} is guarded, so only a guarded record can supersede it.")
    if new in record.links() and relation != "relies-on":
        return record

    def alter(current: Record) -> None:
        current.set_links([*current.links(), new])
        if relation == "relies-on":
            premise = evidence.premise_hashes(book.db, [new.target])
            current.set(premises=current.get_table("premises") | premise)
        elif relation == "supersedes" and reason and current.state == "proposed":
            current.set(replaces_because=reason)

    record = revise(book, record, alter, f"Linked: {relation} {new.target}")
    close_replaced(book, record, reason)
    return record


def unlink(book: Notebook, record: Record, relation: str, target_name: str) -> Record:
    """Remove a link. The target's id is first tried as it is written, since that record may be gone."""
    old = Link(relation, target_name)
    if old not in record.links():
        old = Link(relation, book.row(target_name)["id"])
    if old not in record.links():
        raise ShiftlogError(f"{record.id} has no link {relation}:{target_name}.")

    def alter(current: Record) -> None:
        current.set_links([other for other in current.links() if other != old])

    return revise(book, record, alter, f"Unlinked: {relation} {old.target}")


def start(book: Notebook, task: Record, chat: str, *, take: bool) -> Record:
    """Make the actor a task's owner, and the task this chat's focus. Someone else's task needs `take`."""
    if task.type != "task" or task.state != "active":
        raise ShiftlogError(
            f"only an active task can be started, and {task.id} is a {task.state} {task.type}."
        )
    owner = task.get_text("owner")
    if owner.casefold() != book.actor.casefold():
        if owner and not take:
            raise TakenError(task.id, owner)
        log_text = f"Taken from {owner}" if owner else "Started"
        task = book.change(task, lambda current: current.set(owner=book.actor), log_text)
    focus.put(book.place, chat, task.id)
    return task


def activate(book: Notebook, record: Record) -> Record:
    """Make an ordinary proposal active. A guarded one goes through `claims/acceptance.py`."""
    if record.state != "proposed":
        raise ShiftlogError(f"{record.id} is {record.state}, not proposed.")
    if record.is_guarded or rules.supersedes_frozen(book, record):
        raise ShiftlogError(f"{record.id} must be guarded, assessed and reviewed first.")
    record = book.change(record, lambda current: current.set(state="active"), "Accepted")
    close_replaced(book, record)
    return record


def close(book: Notebook, record: Record, reason: str, *, force: bool) -> Record:
    """Close a record. One with open parts needs `force`."""
    if not reason.strip():
        raise UsageError(
            "give a reason: the result and how it was checked, the answer, or why it no longer holds."
        )
    if record.state == "closed":
        raise ShiftlogError(f"{record.id} is already closed: {one_line(record.get_text('reason'))}")
    rules.refuse_if_frozen(record)
    open_parts = queries.open_parts(book.db, record.id)
    if open_parts and not force:
        raise ShiftlogError(
            f"{record.id} has open parts: {', '.join(open_parts)}. Close them first, or add --force."
        )
    return _mark_closed(book, record, reason)


def close_replaced(book: Notebook, record: Record, reason: str | None = None) -> None:
    """Close what an active record supersedes or answers. A proposal closes nothing yet."""
    if record.state != "active":
        return
    for relation, target in record.links(*CLOSING_RELATIONS):
        old = book.get(target)
        if old.state != "closed" and (record.is_guarded or not rules.is_frozen(old)):
            explanation = reason or record.get_text("replaces_because") or record.title
            verb = "Superseded" if relation == "supersedes" else "Answered"
            _mark_closed(book, old, f"{verb} by {record.id}: {explanation}")


def reopen(book: Notebook, record: Record, reason: str) -> Record:
    """Open a closed record again. One that is guarded, or was never accepted, comes back as a proposal."""
    if record.state != "closed":
        raise ShiftlogError(f"{record.id} is not closed.")
    rules.refuse_if_frozen(record)
    for row in queries.linked_from(book.db, record.id):
        if row["relation"] == "supersedes" and row["state"] == "active":
            raise ShiftlogError(f"{row['id']} supersedes it. Add a successor to that, or unlink it first.")
    state = "proposed" if record.get_bool("withdrawn") or record.is_guarded else "active"

    def alter(current: Record) -> None:
        current.set(state=state, closed=None, reason=None, withdrawn=None)

    return book.change(record, alter, f"Reopened: {reason}")


def _mark_closed(book: Notebook, record: Record, reason: str) -> Record:
    def alter(current: Record) -> None:
        current.set(
            withdrawn=current.state == "proposed",
            state="closed",
            closed=book.timestamp(),
            reason=one_line(reason, 2000),
        )

    return book.change(record, alter, f"Closed: {reason}")
