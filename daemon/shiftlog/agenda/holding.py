"""From the records to what holds. This is pure, and is done afresh whenever an agenda is shown.

A chat can write anything in its notes. So a record there makes or ends an order only if its quote is found
in the owner's words; an order with no such proof is a pin, on the agent's own word.
"""

from collections.abc import Sequence
from typing import NamedTuple

from shiftlog.agenda import proof
from shiftlog.agenda.items import OWNER, Item, Kind, State
from shiftlog.agenda.proof import Proof
from shiftlog.agenda.records import ANSWER, END, Record
from shiftlog.messages.owners_words import Said


class Source(NamedTuple):
    """Records that share an author and an agent."""

    records: Sequence[Record]
    agent: str | None
    by: str


def items(sources: Sequence[Source], said: Sequence[Said], now: float) -> list[Item]:
    """Every item, open or ended, oldest first. The owner's sources must come first, as an id counts once."""
    found: dict[str, Item] = {}
    endings: list[tuple[Record, str, Proof | None]] = []
    for records, agent, by in sources:
        for record in records:
            proved = None if by == OWNER else _proof_of(record, said)
            is_item = record.kind not in (END, ANSWER)
            if is_item and record.id not in found:
                found[record.id] = _item(record, agent, by, proved)
            if not is_item or record.get("replaces"):
                endings.append((record, by, proved))
    for record, by, proved in sorted(endings, key=lambda ending: ending[0].at):
        target = record.get("replaces") or record.id
        if pin := record.get("pin"):  # its own entry no longer says that it was one
            since = record.time("since") or record.at
            found.setdefault(target, Item(target, sources[-1].agent, Kind.PIN, pin, sources[-1].by, since))
        if (item := found.get(target)) and item.is_open and may_end(item, by, proved):
            _end(item, record, by, proved)
    for item in found.values():
        if item.until is not None and item.until <= (item.ended_at or now):
            item.state, item.ended_at, item.ended_by = State.EXPIRED, item.until, None
    return sorted(found.values(), key=lambda item: item.since)


def may_end(item: Item, by: str, proved: Proof | None) -> bool:
    return item.kind is not Kind.ORDER or by == OWNER or (proved is not None and proved.at > item.since)


def _proof_of(record: Record, said: Sequence[Said]) -> Proof | None:
    quote, at = record.get("quote"), record.time("said")
    return proof.find(quote, said, at) if quote and at else None


def _item(record: Record, agent: str | None, by: str, proved: Proof | None) -> Item:
    kind = Kind(record.kind)
    if kind is Kind.ORDER and by != OWNER and not proved:
        kind = Kind.PIN
    proved = proved if kind is Kind.ORDER else None
    choices = tuple(value for name, value in record.fields if name == "choice")
    since, until, due = proved.at if proved else record.at, record.time("until"), record.time("due")
    return Item(
        record.id, agent, kind, record.text, by, since, until, due, proved, choices, record.get("replaces")
    )


def _end(item: Item, record: Record, by: str, proved: Proof | None) -> None:
    item.ended_at, item.ended_by, item.ending_proof = record.at, by, proved
    if record.kind in (END, ANSWER):
        item.state = State.ANSWERED if record.kind == ANSWER and by == OWNER else State.DONE
        item.ending = record.text.partition("\n")[2]
    else:
        item.state, item.ending = State.REPLACED, f"by {record.id}"
