"""What a record may hold, what it may link to, and when it may no longer change."""

from shiftlog.book.cache import queries
from shiftlog.book.notebook import Notebook
from shiftlog.book.place import AUDIENCES
from shiftlog.book.records.record import (
    ACYCLIC_RELATIONS,
    CLAIM_TYPES,
    CLOSING_RELATIONS,
    RELATIONS,
    Link,
    Record,
)
from shiftlog.errors import ShiftlogError, UsageError, did_you_mean
from shiftlog.text.formatting import printable

TITLE_LIMIT = 300
BODY_LIMIT = 1_000_000


def is_frozen(record: Record) -> bool:
    """Whether this is a guarded record that was accepted, and so changes only by a successor."""
    return "accepted" in record.meta or (record.is_guarded and record.state == "active")


def supersedes_frozen(book: Notebook, record: Record) -> bool:
    return any(is_frozen(book.get(target)) for target in record.targets("supersedes"))


def refuse_if_frozen(record: Record) -> None:
    if is_frozen(record):
        raise ShiftlogError(
            f"{record.id} is guarded and was accepted, so it changes only by a successor: "
            f"shiftlog book add {record.type} TITLE --link supersedes:{record.id}"
        )


def check_and_clean(record: Record) -> None:
    """Refuse a record that breaks a limit, and take unprintable characters out of its title and body."""
    if not 0 < len(record.title) <= TITLE_LIMIT:
        raise UsageError(f"a title takes 1 to {TITLE_LIMIT} characters. Put the rest in --body.")
    if len(record.body) > BODY_LIMIT:
        raise UsageError(f"a body takes at most {BODY_LIMIT:,} characters. Add a long document as a source.")
    if record.is_guarded and record.type not in CLAIM_TYPES:
        raise UsageError("only a finding or a decision can be guarded.")
    record.meta["title"] = record.title
    record.body = printable(record.body)


def checked_link(book: Notebook, record: Record, relation: str, target_name: str) -> Link:
    """The link with its target's whole id, if `record` may have it. Otherwise an error says why not."""
    if relation not in RELATIONS:
        hint = did_you_mean(relation, list(RELATIONS)) or f" Use {', '.join(RELATIONS)}."
        raise UsageError(f'"{relation}" is not a kind of link.{hint}')
    target = book.row(target_name)
    if target["id"] == record.id:
        raise ShiftlogError("a record cannot link to itself.")
    if relation == "answers" and target["type"] != "question":
        raise ShiftlogError(f"{target['id']} is a {target['type']}, and only a question can be answered.")
    if record.audience == "project" and target["audience"] != "project":
        raise ShiftlogError(
            f"{target['id']} is {target['audience']}, so colleagues could not follow that link."
        )
    is_outranked = AUDIENCES.index(record.audience) > AUDIENCES.index(target["audience"])
    if relation in CLOSING_RELATIONS and is_outranked:
        raise ShiftlogError(
            f"a {record.audience} record cannot close {target['id']}, which is the {target['audience']}'s."
        )
    if relation in ACYCLIC_RELATIONS and _leads_to(book, target["id"], record.id, relation):
        raise ShiftlogError(
            f"that would make a cycle: {target['id']} already leads to {record.id} by {relation}."
        )
    return Link(relation, target["id"])


def _leads_to(book: Notebook, start_id: str, goal_id: str, relation: str) -> bool:
    queue, reached = [start_id], set()
    for record_id in queue:
        if record_id == goal_id:
            return True
        if record_id not in reached:
            reached.add(record_id)
            rows = queries.linked_to(book.db, record_id)
            queue += [row["id"] for row in rows if row["relation"] == relation]
    return False
