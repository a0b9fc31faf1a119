"""The life of a record. Call these inside `Notebook.writing`."""

from collections.abc import Callable, Sequence
from typing import Any

from shiftlog.book import focus
from shiftlog.book.cache import queries
from shiftlog.book.notebook import Notebook
from shiftlog.book.place import AUDIENCES
from shiftlog.book.records import hashes, reviews
from shiftlog.book.records.record import ACYCLIC, RELATIONS, Record, as_table
from shiftlog.errors import ShiftlogError, UsageError, did_you_mean
from shiftlog.text import one_line, printable

TITLE_LIMIT = 300
BODY_LIMIT = 1_000_000
_NOT_CONTENT = {"tags", "review_by", "triggers", "document", "owner"}


class TakenError(ShiftlogError):
    def __init__(self, task: str, owner: str) -> None:
        self.whose = f"{task} is {owner}'s."
        super().__init__(f"{self.whose} Ask them first, then add --take.")


def add(book: Notebook, made: Record, links: Sequence[tuple[str, str]], reason: str | None) -> Record:
    """`links` come from `checked_link`."""
    made.set_links(list(links))
    made.set(premises=hashes.premises(book.db, [target for _, target in made.links("relies-on")]))
    if any(_governs(book.get(target)) for _, target in made.links("supersedes")):
        made.set(guarded=True, state="proposed")  # what was reviewed is replaced only by what is reviewed
    _tidy(made)
    if made.state == "proposed":
        made.set(replaces_because=reason)
    book.create(made, f"Added as {made.state}" + (f": {reason}" if reason else ""))
    take_effect(book, made, reason)
    return made


def take_effect(book: Notebook, made: Record, reason: str | None = None) -> list[Record]:
    """Close what an active record supersedes or answers. A proposal changes nothing yet."""
    closed = []
    for relation, target in made.links("supersedes", "answers") if made.state == "active" else ():
        old = book.get(target)
        if old.state != "closed" and (made.flag("guarded") or not _governs(old)):
            why = reason or made.word("replaces_because") or made.title
            verb = "Superseded" if relation == "supersedes" else "Answered"
            closed.append(mark_closed(book, old, f"{verb} by {made.id}: {why}"))
    return closed


def revise(book: Notebook, found: Record, alter: Callable[[Record], object], said: str) -> Record:
    """A change to what a record says. Whoever makes it becomes an author, and so cannot review it."""

    def guarded_alter(it: Record) -> None:
        _refuse_if_governing(it)
        alter(it)
        if it.type in ("finding", "decision") and not reviews.is_author(it, book.actor):
            it.set(editors=[*it.words("editors"), book.actor])

    return book.change(found, guarded_alter, said)


def link(book: Notebook, found: Record, relation: str, target: str, reason: str | None) -> Record:
    """Linking relies-on again says that the record still holds on its premise as that is now."""
    new = checked_link(book, found, relation, target)
    if relation == "supersedes" and _governs(book.get(new[1])) and not found.flag("guarded"):
        raise ShiftlogError(f"{new[1]} is guarded, so only a guarded record can supersede it.")
    if new in found.links() and relation != "relies-on":
        return found

    def alter(it: Record) -> None:
        it.set_links([*it.links(), new])
        if relation == "relies-on":
            it.set(premises=as_table(it.meta.get("premises")) | hashes.premises(book.db, [new[1]]))
        elif relation == "supersedes" and reason and it.state == "proposed":
            it.set(replaces_because=reason)

    found = revise(book, found, alter, f"Linked: {' '.join(new)}")
    take_effect(book, found, reason)
    return found


def unlink(book: Notebook, found: Record, relation: str, target: str) -> Record:
    old = (relation, target) if (relation, target) in found.links() else (relation, book.row(target)["id"])
    if old not in found.links():
        raise ShiftlogError(f"{found.id} has no link {relation}:{target}.")
    return revise(
        book,
        found,
        lambda it: it.set_links([one for one in it.links() if one != old]),
        f"Unlinked: {' '.join(old)}",
    )


def edit(book: Notebook, found: Record, fields: dict[str, Any], body: str | None) -> Record:
    def alter(it: Record) -> None:
        it.set(**fields)
        it.body = it.body if body is None else body
        _tidy(it)

    said = f"Edited: {', '.join(fields if body is None else [*fields, 'body'])}"
    if body is None and fields.keys() <= _NOT_CONTENT:
        return book.change(found, lambda it: it.set(**fields), said)
    return revise(book, found, alter, said)


def start(book: Notebook, found: Record, chat: str, *, take: bool) -> Record:
    if found.type != "task" or found.state != "active":
        raise ShiftlogError(
            f"only an active task can be started, and {found.id} is a {found.state} {found.type}."
        )
    owner = found.word("owner")
    if owner.casefold() != book.actor.casefold():
        if owner and not take:
            raise TakenError(found.id, owner)
        found = book.change(
            found, lambda it: it.set(owner=book.actor), f"Taken from {owner}" if owner else "Started"
        )
    focus.put(book.place, chat, found.id)
    return found


def close(book: Notebook, found: Record, reason: str, *, force: bool) -> Record:
    if not reason.strip():
        raise UsageError(
            "give a reason: the result and how it was checked, the answer, or why it no longer holds."
        )
    if found.state == "closed":
        raise ShiftlogError(f"{found.id} is already closed: {found.word('reason')}")
    _refuse_if_governing(found)
    parts = [row for row in queries.linked_from(book.db, found.id) if row["relation"] == "part-of"]
    unfinished = [row["id"] for row in parts if row["type"] == "task" and row["state"] != "closed"]
    if unfinished and not force:
        raise ShiftlogError(
            f"{found.id} has open parts: {', '.join(unfinished)}. Close them first, or add --force."
        )
    return mark_closed(book, found, reason)


def mark_closed(book: Notebook, found: Record, reason: str) -> Record:
    def alter(it: Record) -> None:
        it.set(
            withdrawn=it.state == "proposed",
            state="closed",
            closed=book.today(),
            reason=one_line(reason, 2000),
        )

    return book.change(found, alter, f"Closed: {reason}")


def reopen(book: Notebook, found: Record, reason: str) -> Record:
    if found.state != "closed":
        raise ShiftlogError(f"{found.id} is not closed.")
    _refuse_if_governing(found)
    for row in queries.linked_from(book.db, found.id):
        if row["relation"] == "supersedes" and row["state"] == "active":
            raise ShiftlogError(f"{row['id']} supersedes it. Add a successor to that, or unlink it first.")
    state = "proposed" if found.flag("withdrawn") or found.flag("guarded") else "active"
    return book.change(
        found, lambda it: it.set(state=state, closed=None, reason=None, withdrawn=None), f"Reopened: {reason}"
    )


def agree(book: Notebook, found: Record) -> Record:
    if found.state != "proposed":
        raise ShiftlogError(f"{found.id} is {found.state}, not proposed.")
    if found.flag("guarded") or any(_governs(book.get(target)) for _, target in found.links("supersedes")):
        raise ShiftlogError(f"{found.id} must be guarded, assessed and reviewed first.")
    found = book.change(found, lambda it: it.set(state="active"), "Accepted")
    take_effect(book, found)
    return found


def _governs(found: Record) -> bool:
    return "accepted" in found.meta or (found.flag("guarded") and found.state == "active")


def _refuse_if_governing(found: Record) -> None:
    if _governs(found):
        raise ShiftlogError(
            f"{found.id} is guarded and was accepted, so it changes only by a successor: "
            f"shiftlog book add {found.type} TITLE --link supersedes:{found.id}"
        )


def _tidy(found: Record) -> None:
    if not 0 < len(found.title) <= TITLE_LIMIT:
        raise UsageError(f"a title takes 1 to {TITLE_LIMIT} characters. Put the rest in --body.")
    if len(found.body) > BODY_LIMIT:
        raise UsageError(f"a body takes at most {BODY_LIMIT:,} characters. Add a long document as a source.")
    if found.flag("guarded") and found.type not in ("finding", "decision"):
        raise UsageError("only a finding or a decision can be guarded.")
    found.meta["title"], found.body = found.title, printable(found.body)


def checked_link(book: Notebook, found: Record, relation: str, name: str) -> tuple[str, str]:
    if relation not in RELATIONS:
        hint = did_you_mean(relation, list(RELATIONS)) or f" Use {', '.join(RELATIONS)}."
        raise UsageError(f'"{relation}" is not a kind of link.{hint}')
    target = book.row(name)
    if target["id"] == found.id:
        raise ShiftlogError("a record cannot link to itself.")
    if relation == "answers" and target["type"] != "question":
        raise ShiftlogError(f"{target['id']} is a {target['type']}, and only a question can be answered.")
    if found.audience == "project" and target["audience"] != "project":
        raise ShiftlogError(
            f"{target['id']} is {target['audience']}, so colleagues could not follow that link."
        )
    is_lesser = AUDIENCES.index(found.audience) > AUDIENCES.index(target["audience"])
    if relation in ("supersedes", "answers") and is_lesser:
        raise ShiftlogError(
            f"a {found.audience} record cannot close {target['id']}, which is the {target['audience']}'s."
        )
    reached, queue = set(), [target["id"]] if relation in ACYCLIC else []
    for step in queue:
        if step == found.id:
            raise ShiftlogError(
                f"that would make a cycle: {target['id']} already leads to {found.id} by {relation}."
            )
        if step not in reached:
            reached.add(step)
            queue += [row["id"] for row in queries.linked_to(book.db, step) if row["relation"] == relation]
    return relation, target["id"]
