"""Adding to an agenda, and ending an item. Whatever is refused changes nothing."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from shiftlog.agenda import holding, proof
from shiftlog.agenda.agenda import Agenda, make_id, same_words
from shiftlog.agenda.items import OWNER, Item, Kind
from shiftlog.agenda.proof import Proof
from shiftlog.agenda.records import ANSWER, END, Record
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.masking.masker import mask
from shiftlog.text.formatting import one_line, printable, size
from shiftlog.times import when

TEXT_LIMIT = 2000  # characters. An item is in every seed, and may be read on a phone
CHOICE_LIMIT, CHOICES_LIMIT = 200, 10
OPEN_LIMIT = 200
ORDERS_LIMIT = 50_000  # bytes of open orders. No seed drops one, and a seed has to fit in an argument


class NewItem(NamedTuple):
    kind: Kind
    text: str
    until: float | None = None
    due: float | None = None
    choices: Sequence[str] = ()
    replaces: str | None = None
    quote: str | None = None
    for_everyone: bool = False


@dataclass
class Editor:
    """Changes one agenda, as its owner or as its agent."""

    agenda: Agenda
    now: float
    owner: str | None  # their name, if it is the owner who acts
    # It is given a quote and a time. If all that it finds is no later, newer words may be on their way.
    find_quote: Callable[[str, float], Proof | None] = lambda quote, stale_at: None

    @property
    def _by(self) -> str:
        return OWNER if self.owner else self.agenda.agent

    def add(self, new: NewItem) -> Item:
        """Add an item, and return it. If the same is open already, that is returned."""
        new, items = _checked(new, self.now), self.agenda.items(self.now)
        needs_proof = new.kind is Kind.ORDER and not self.owner
        proved = self._prove(new.quote, items, new.replaces) if needs_proof else None
        replaced = self._to_end(items, new.replaces, proved) if new.replaces else None
        if replaced and replaced.kind is Kind.ORDER and new.kind is not Kind.ORDER:
            raise UsageError(f"{replaced.id} is an order, and only another order can replace it.")
        if replaced and new.for_everyone and replaced.agent is not None:
            raise UsageError(f"{replaced.id} is only {replaced.agent}'s. End it with `shiftlog done`.")
        if not replaced and (same := next((item for item in items if self._is_same(item, new)), None)):
            return same
        _refuse_what_was_ended(items, new, proved)
        _refuse_too_much([item for item in items if item.is_open and item is not replaced], new)
        taken = {item.id for item in items}
        while (name := make_id(new.kind, os.urandom(4))) in taken:
            pass
        record, zone = Record(new.kind, name, new.text, self.now), self.agenda.zone
        record.put("until", new.until, zone)
        record.put("due", new.due, zone)
        if replaced:
            record.put("replaces", replaced.id, zone)
            self._remember_pin(record, replaced)
        for choice in new.choices:
            record.put("choice", choice, zone)
        return self._write(record, new.quote, proved, for_everyone=new.for_everyone)

    def end(self, name: str, why: str = "", quote: str | None = None, *, is_answer: bool = False) -> Item:
        items = self.agenda.items(self.now)
        proved = self._prove(quote, items, name) if quote is not None and not self.owner else None
        item = self._to_end(items, name, proved)
        title = f"{'Answered' if is_answer else 'Ended'} the {item.kind}: {one_line(item.text, 80)}"
        record = Record(ANSWER if is_answer else END, item.id, f"{title}\n{why}".strip(), self.now)
        self._remember_pin(record, item)
        return self._write(record, quote, proved, for_everyone=item.agent is None)

    def _remember_pin(self, record: Record, ended: Item) -> None:
        if ended.kind is Kind.PIN:
            record.put("pin", one_line(ended.text, TEXT_LIMIT), self.agenda.zone)
            record.put("since", ended.since, self.agenda.zone)

    def _write(self, record: Record, quote: str | None, proved: Proof | None, *, for_everyone: bool) -> Item:
        if proved:
            record.put("quote", quote, self.agenda.zone)
            record.put("said", proved.at, self.agenda.zone)
        if self.owner:
            self.agenda.add_owners(record, self.owner, for_everyone=for_everyone)
        else:
            self.agenda.add_own(record)
        items = self.agenda.items(self.now)
        with suppress(OSError, ShiftlogError):  # the record is what counts, and the daemon tries again
            self.agenda.mark_ended(items)
        return next(item for item in items if item.id == record.id)

    def _is_same(self, item: Item, new: NewItem) -> bool:
        mine = (new.kind, self._by, new.for_everyone, new.until, new.due, tuple(new.choices))
        theirs = (item.kind, item.by, item.agent is None, item.until, item.due, item.choices)
        return item.is_open and mine == theirs and same_words(item.text, new.text)

    def _prove(self, quote: str | None, items: list[Item], to_end: str | None) -> Proof:
        instead = "Keep it on your own word with `shiftlog note --pin`, or `shiftlog ask` your owner."
        if not quote:
            raise UsageError(f"an order needs --quote, with your owner's own words. With none: {instead}")
        if not proof.is_long_enough(quote):
            raise UsageError(
                f"that quote is too short to prove anything. Quote their whole sentence. Or: {instead}"
            )
        over = (item for item in items if not item.is_open or item.id == (to_end or "").lower())
        stale_at = max((item.since for item in over if item.kind is Kind.ORDER), default=0.0)
        if not (proved := self.find_quote(quote, stale_at)):
            raise ShiftlogError(
                "that quote is not found in anything that your owner is proved to have said to you. Copy "
                f"their words exactly. Files, posts, jobs and colleagues do not count. {instead}"
            )
        return proved

    def _to_end(self, items: list[Item], name: str, proved: Proof | None) -> Item:
        if not (item := next((item for item in items if item.id == name.lower()), None)):
            raise unknown(name)
        if not item.is_open:
            ended = f"{item.state} on {when.in_words(item.ended_at or 0.0, self.agenda.zone)}"
            raise ShiftlogError(f"{item.id} has already ended: {ended}. `shiftlog agenda` has what is open.")
        if not holding.may_end(item, self._by, proved):
            lacks = "That quote is from no later than the order" if proved else "Add --quote with those words"
            raise ShiftlogError(
                f"{item.id} is an order, and only later words of your owner's can end or replace it. "
                f"{lacks}. If they have said none, keep to it, or `shiftlog ask` them."
            )
        return item


def unknown(name: str) -> ShiftlogError:
    advice = " To close an incident by its number, use `shiftlog dismiss`." * name.lstrip("#").isdigit()
    return ShiftlogError(f'there is no item "{one_line(name, 40)}". `shiftlog agenda` lists the ids.{advice}')


def check_length(text: str) -> None:
    if len(text) > TEXT_LIMIT:
        raise UsageError(
            f"the text takes at most {TEXT_LIMIT:,} characters, as it is in every seed and may be read on a "
            "phone. Nothing was written. Put the detail in a file, and name that."
        )


def _checked(new: NewItem, now: float) -> NewItem:
    text, choices = mask(printable(new.text)).strip(), [mask(one_line(choice)) for choice in new.choices]
    if not text:
        raise UsageError(f"there is no {new.kind}. Give its text.")
    check_length(text)
    if len(choices) > CHOICES_LIMIT or not all(0 < len(choice) <= CHOICE_LIMIT for choice in choices):
        raise UsageError(f"give at most {CHOICES_LIMIT} choices, each of 1 to {CHOICE_LIMIT} characters.")
    if any(moment is not None and moment < now - 1 for moment in (new.until, new.due)):
        raise UsageError('that time is in the past. Give one to come, such as "tomorrow 9:00" or 2h.')
    return new._replace(text=text, choices=choices)


def _refuse_what_was_ended(items: list[Item], new: NewItem, proved: Proof | None) -> None:
    """An old quote must not bring back an order that has ended since."""
    for item in items if proved else ():
        is_from_it = item.proof == proved and (same_words(item.text, new.text) or _is_alone(item, items))
        if is_from_it and not item.is_open:
            raise ShiftlogError(
                f"those words gave the order {item.id}, which has ended. Only later words can give it again."
            )


def _is_alone(order: Item, items: list[Item]) -> bool:
    return not any(other.is_open and other.proof == order.proof for other in items)


def _refuse_too_much(others: list[Item], new: NewItem) -> None:
    orders = sum(
        size(item.text + (item.proof.words if item.proof else ""))
        for item in others
        if item.kind is Kind.ORDER
    )
    if len(others) >= OPEN_LIMIT or (new.kind is Kind.ORDER and orders + size(new.text) > ORDERS_LIMIT):
        raise ShiftlogError(
            f"the agenda is full: its limit is {OPEN_LIMIT} open items, and {ORDERS_LIMIT:,} bytes of "
            "orders. End some with `shiftlog done ID`."
        )
