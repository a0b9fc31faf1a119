"""What waits to go to the phone: alerts, agents' replies, and how each question or request ended.

Each is queued under a key that names what it tells of, so work that is repeated queues nothing twice.
All of it blocks.
"""

from collections.abc import Callable
from contextlib import suppress

from shiftlog.agenda import of_config, questions
from shiftlog.agenda.items import Item
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import requests
from shiftlog.incidents.incident import Incident
from shiftlog.incidents.kinds import Severity
from shiftlog.journal import codec
from shiftlog.journal.incidents import Alert
from shiftlog.journal.phone import Awaited, CardRow
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult, MessageKind, TurnResult
from shiftlog.phone import cards
from shiftlog.phone.cards import Asks, Card, Subject
from shiftlog.text.formatting import one_line
from shiftlog.times.clock import Clock

_SILENT = "was delivered, and its turn ended with no reply."
_NO_REPLY: dict[DeliveryResult | TurnResult | None, str] = {
    TurnResult.CUT_OFF: "was delivered, but its turn was cut off, and may be half done.",
    DeliveryResult.EXPIRED: "expired before a chat could take it.",
    DeliveryResult.WITHDRAWN: "was withdrawn before a chat had it.",
    DeliveryResult.UNCONFIRMED: "was typed, but nothing shows that the chat took it.",
}


def card_of(row: CardRow) -> Card:
    return codec.load(Card, row.card)


class Outbox:
    def __init__(self, config: Callable[[], Config], journal: Journal, clock: Clock) -> None:
        self._config, self._journal, self._clock = config, journal, clock

    def post(self, key: str, card: Card, agent: str | None = None, *, can_wait: bool = False) -> None:
        parts, now = [codec.dump(part) for part in cards.parts(card)], self._clock.wall()
        self._journal.phone.post(key, agent, parts, now, is_open=bool(card.subject), can_wait=can_wait)

    def post_alert(self, alert: Alert, *, is_asked_for: bool = False) -> None:
        incident, question = alert.incident, None
        if (subject := Subject.of(incident)) and subject.asks is Asks.QUESTION:
            with suppress(OSError, ShiftlogError):  # it is over, or only the incident can be read
                _, question = questions.find(
                    self._config(), self._journal, str(incident.id), self._clock.wall()
                )
        key = f"{'cleared' if alert.all_clear else 'alert'} {incident.id} {incident.since}"
        can_wait = incident.severity is not Severity.URGENT and not is_asked_for
        self.post(key, cards.of_alert(alert, question), incident.agent, can_wait=can_wait)

    def post_what_waits(self) -> None:
        """Queue the open questions and requests that this phone has not had."""
        for incident in filter(Subject.of, self._journal.incidents.all_open()):
            self.post_alert(Alert(incident, incident.since), is_asked_for=True)

    def next_due(self) -> CardRow | None:
        """The next to send or change. A notice that an outage has kept into quiet hours waits them out."""
        self._follow_replies()
        for row in self._journal.phone.open_cards():
            if (subject := card_of(row).subject) and not self.incident_of(subject):
                self._journal.phone.end(row.key, self._how_it_ended(row.agent or "", subject))
        config, hours = self._config(), self._config().alerts.quiet_hours
        return self._journal.phone.next_due(
            is_quiet=hours is not None and hours.cover(self._clock.wall(), config.zone)
        )

    def replace_refused(self, refused: CardRow) -> bool:
        """Put a short notice in a card's place. False if that is what was refused.

        An input that was not shown whole can no longer be allowed.
        """
        if card_of(refused) == card_of(refused).in_its_place():
            return False
        with self._journal.db.transaction():
            for row in self._journal.phone.parts(refused.key):
                card = card_of(row).in_its_place() if row.token == refused.token else card_of(row)
                self._journal.phone.rewrite(row.token, codec.dump(card.without_allow()))
        return True

    # Questions and requests

    def incident_of(self, subject: Subject) -> Incident | None:
        """The incident, while it is open."""
        return next((one for one in self._journal.incidents.all_open() if Subject.of(one) == subject), None)

    def question_of(self, agent: str, subject: Subject) -> Item | None:
        """The question, open or ended."""
        topic = self._journal.incidents.topic_of(subject.incident)
        items = of_config.of(self._config(), agent).items(self._clock.wall())
        return next((item for item in items if item.id == topic), None)

    def decision_on(self, agent: str, subject: Subject) -> str | None:
        """In words, the decision that a request's hook has taken, from a phone or a shell."""
        decision = requests.taken(self._config().home.requests(agent), subject.request)
        if decision is None:
            return None
        if decision.answers:
            return cards.ending(f"Answered: {'; '.join(decision.answers)}")
        if decision.is_allowed:
            return "Allowed."
        return cards.ending(f"Denied: {decision.reason}") if decision.reason else "Denied."

    def _how_it_ended(self, agent: str, subject: Subject) -> str:
        if subject.asks is not Asks.QUESTION:
            gone = "No longer waiting: it was answered at the terminal, or its chat has moved on."
            return self.decision_on(agent, subject) or gone
        with suppress(OSError, ShiftlogError):
            if (question := self.question_of(agent, subject)) and not question.is_open:
                return f"No longer waiting: it is {question.state}."
        return "No longer waiting."

    # Replies

    def _follow_replies(self) -> None:
        inbox = self._journal.inbox
        for message in self._journal.phone.awaited():
            outcome, (turn, reply) = inbox.outcome(message.agent, message.id), inbox.turn(message.id)
            if turn is TurnResult.DONE:
                card = Card(f"{message.agent}:", reply) if reply else _of(message, _SILENT)
            elif why := _NO_REPLY.get(turn) or _NO_REPLY.get(outcome):
                card = _of(message, why)
            else:
                if turn is TurnResult.REFUSED:
                    card = _of(message, "was refused by the model's service. It will be tried again.")
                    self.post(f"refused {message.key}", card, message.agent)
                continue
            with self._journal.db.transaction():
                self.post(f"reply {message.key}", card, message.agent)
                self._journal.phone.stop_awaiting(message.id)


def _of(message: Awaited, what: str) -> Card:
    which = "answer" if message.kind == MessageKind.ANSWER else f'message "{one_line(message.excerpt, 60)}"'
    return Card(body=f"Your {which} to {message.agent} {what}")
