"""An agenda in words. Only the owner's own words stand behind "|"; an agent's are behind ">"."""

from collections.abc import Sequence
from datetime import tzinfo

from shiftlog import bundled
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.changes import TEXT_LIMIT
from shiftlog.agenda.items import OWNER, Item, Kind, State
from shiftlog.errors import ShiftlogError, cause
from shiftlog.text.formatting import count, ends, size
from shiftlog.text.quoting import owners_words, quote
from shiftlog.times import when

TIDY_ITEMS, TIDY_BYTES = 30, 8000  # past either, the agenda should be tidied
ROOM = 20_000  # bytes for a whole agenda in a message, besides its orders


def describe(item: Item, tz: tzinfo, now: float) -> str:
    facts = [f"{item.kind.capitalize()} {item.id}" + " to all agents" * (item.agent is None)]
    if item.kind is Kind.PIN:
        facts.append(f"on {item.by}'s own word")
    elif item.kind is Kind.TODO and item.by == OWNER:
        facts.append("from the owner")
    facts.append(f"{'asked' if item.kind is Kind.QUESTION else 'since'} {when.in_words(item.since, tz)}")
    if item.until:
        facts.append(f"until {when.in_words(item.until, tz)}")
    if item.due:
        facts.append(
            f"{'overdue since' if item.is_open and item.due < now else 'due'} {when.in_words(item.due, tz)}"
        )
    marked = owners_words if item.by == OWNER else quote
    lines = [", ".join(facts) + ":", marked(ends(item.text, TEXT_LIMIT))]
    lines += [quote(f"{number}) {choice}") for number, choice in enumerate(item.choices, 1)]
    if item.proof:
        lines += [
            f"That is {item.by}'s wording. The owner said, at that time:",
            owners_words(item.proof.words),
        ]
    if not item.is_open:
        lines.append(ending(item, tz))
        if item.ending and item.state is not State.REPLACED:
            lines.append((owners_words if item.ended_by == OWNER else quote)(item.ending))
        lines += [owners_words(item.ending_proof.words)] if item.ending_proof else []
    return "\n".join(lines)


def ending(item: Item, tz: tzinfo) -> str:
    """A sentence that says that an item has ended. It has none of anyone's text."""
    how = f"replaced {item.ending}" if item.state is State.REPLACED else item.state
    if item.state is State.DONE and item.kind is not Kind.TODO:
        how = "ended"
    if item.ended_by and item.state is not State.REPLACED:
        how += f" by {'the owner' if item.ended_by == OWNER else item.ended_by}"
    at = when.in_words(item.ended_at or 0.0, tz)
    return f"The {item.kind} {item.id} no longer holds: {how}, {at}."


def in_order(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda item: (list(Kind).index(item.kind), item.due or 0.0, item.since))


def listed(items: Sequence[Item], tz: tzinfo, now: float, room: int = ROOM) -> str:
    """The items, orders first. Those are always whole; the others are as far as `room` bytes allow."""
    lines, left_out = [], 0
    for item in in_order(items):
        text = describe(item, tz, now)
        if item.kind is Kind.ORDER or size(text) < room:
            lines.append(text)
            room -= size(text) + 1
        else:
            left_out += 1
    more = f"{count(left_out, 'more item')} did not fit. Run `shiftlog agenda` now."
    return "\n".join([*lines, *[more] * bool(left_out)])


def is_too_long(items: Sequence[Item]) -> bool:
    return len(items) > TIDY_ITEMS or sum(size(item.text[:TEXT_LIMIT]) for item in items) > TIDY_BYTES


def for_a_chat(agenda: Agenda, template: str, now: float, room: int = ROOM) -> str:
    """The open items, after the words of a template. Nothing if there are none, and never an error."""
    try:
        items = agenda.open_items(now)
    except (OSError, ShiftlogError) as error:
        return f"{bundled.message('agenda-unreadable')}\n{quote(cause(error))}"
    if not items:
        return ""
    tidy = (
        f"\n{bundled.message('agenda-tidy')}" if template == "agenda-request" and is_too_long(items) else ""
    )
    return bundled.message(template, items=listed(items, agenda.zone, now, room)) + tidy


def remark_on(items: Sequence[Item], tz: tzinfo, owners_message: str) -> str:
    """What to say beside a message of the owner's, if it gave an order that has ended."""
    ended = (item for item in items if item.proof and not item.is_open)
    return " ".join(
        ending(item, tz) for item in ended if item.proof and item.proof.words.strip("[…] ") in owners_message
    )
