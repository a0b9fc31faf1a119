"""What shiftlog sends to the phone. This is pure, and knows no service."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from shiftlog.agenda.items import Item
from shiftlog.alerts import channels
from shiftlog.incidents.incident import Incident
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Alert
from shiftlog.masking.masker import mask
from shiftlog.text.formatting import ends, one_line, printable
from shiftlog.text.splitting import in_utf16, split

MESSAGE_LIMIT = 4096  # UTF-16 units, which every service takes
TEXT_LIMIT = 40_000  # characters of a text, in all its messages
CHOICES_LIMIT = 10
ENDING_LIMIT = 200  # characters
_FOOT_ROOM = 2 * ENDING_LIMIT + 30  # with the breaks between the sections, and a part's number
ALLOW, DENY = "allow", "deny"  # the marks of those buttons. A choice's mark is its number
_REFUSED = "The service refused this message. See `shiftlog status`, or `shiftlog history`."


class Button(NamedTuple):
    mark: str
    label: str


class Asks(StrEnum):
    QUESTION = "question"  # of the agenda
    PERMISSION = "permission"  # or any dialog that is not understood
    DIALOG = "dialog"  # a harness's own questions


class Subject(NamedTuple):
    """The one incident that a card can answer. An id alone could come again in a new journal."""

    asks: Asks
    incident: int
    since: float
    request: str

    @classmethod
    def of(cls, incident: Incident) -> "Subject | None":
        request = incident.request
        if incident.id is None or incident.kind not in (IncidentKind.QUESTION, IncidentKind.BLOCKED):
            return None
        asks = Asks.DIALOG if request and request.questions else Asks.PERMISSION
        asks = Asks.QUESTION if incident.kind is IncidentKind.QUESTION else asks
        return cls(asks, incident.id, incident.since, request.id if request else "")


@dataclass(frozen=True)
class Card:
    head: str = ""  # who or what it is from
    body: str = ""
    foot: str = ""  # how to answer, or how it ended
    buttons: tuple[Button, ...] = ()
    is_verbatim: bool = False  # the body's spaces matter
    subject: Subject | None = None

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.head, self.body])) + (f"\n\n{self.foot}" if self.foot else "")

    def ended(self, ending: str | None) -> "Card":
        return replace(self, foot=ending, buttons=()) if ending else self

    def without_allow(self) -> "Card":
        return replace(self, buttons=tuple(button for button in self.buttons if button.mark != ALLOW))

    def in_its_place(self) -> "Card":
        """What is sent when the service refuses this card."""
        return Card(self.head, _REFUSED, subject=self.subject)


def parts(card: Card) -> list[Card]:
    """The card as messages that fit, with secrets masked. The last has the foot and the buttons."""
    head, body = mask(card.head), mask(printable(card.body)).strip("\n").rstrip()
    if len(body) > TEXT_LIMIT:
        body = f"{ends(body, TEXT_LIMIT)}\n(Cut to {TEXT_LIMIT:,} characters. A shell has all of it.)"
    pieces = [
        piece.rstrip() for piece in split(body, MESSAGE_LIMIT - _FOOT_ROOM - in_utf16(head)) if piece.strip()
    ] or [""]
    if len(pieces) == 1:
        return [replace(card, head=head, body=pieces[0])]
    numbered = [
        replace(card, head=f"{head} ({number}/{len(pieces)})".strip(), body=piece)
        for number, piece in enumerate(pieces, 1)
    ]
    return [*(replace(part, foot="", buttons=()) for part in numbered[:-1]), numbered[-1]]


def ending(text: str) -> str:
    return one_line(mask(text), ENDING_LIMIT)


def of_alert(alert: Alert, question: Item | None = None) -> Card:
    incident = alert.incident
    subject = None if alert.all_clear else Subject.of(incident)
    if subject and subject.asks is Asks.QUESTION:
        text, choices = (question.text, question.choices) if question else (incident.text, ())
        listed = "".join(f"\n{number}) {choice}" for number, choice in enumerate(choices, 1))
        foot = f"{'Pick one, or reply' if choices else 'Reply'} to this message to answer."
        return Card(f"{incident.agent} asks:", text + listed, foot, _choices(choices), subject=subject)
    if subject and incident.request:
        return _of_request(incident, subject)
    return Card(f"{channels.about(alert)}:", alert.all_clear or incident.message, subject=subject)


def _of_request(incident: Incident, subject: Subject) -> Card:
    request, name, deny = incident.request, incident.agent, Button(DENY, "Deny")
    assert request
    head = f"{name} asks:" if request.questions else f"{name} asks to use {request.tool}:"
    buttons: tuple[Button, ...]
    if not request.id:
        foot, buttons = request.advice(name, incident.id), ()
    elif len(asked := request.questions) > 1:
        foot, buttons = "Reply to this message, with a line for each question.", (deny,)
    elif asked:
        foot = "Pick one, or reply to this message to answer."
        buttons = (*_choices(asked[0][1] if request.is_whole else ()), deny)
    elif request.can_allow and mask(request.shown) == request.shown:
        foot = 'A reply denies it, with that as the reason. Only the reply "allow" allows it.'
        buttons = (Button(ALLOW, "Allow"), deny)
    else:
        foot = f"It cannot be shown whole, so only `shiftlog attach {name}` can allow it. A reply denies it."
        buttons = (deny,)
    return Card(head, request.shown, foot, buttons, not request.questions, subject)


def _choices(choices: Sequence[str]) -> tuple[Button, ...]:
    return tuple(Button(str(n), mask(choice)) for n, choice in enumerate(choices[:CHOICES_LIMIT], 1))
