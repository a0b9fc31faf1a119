"""Does what the owner's messages ask, each once. All of it blocks.

A message is marked as done in the transaction that holds its effect and its answer. Where the effect lies
outside the journal, a mark that it was begun tells the next daemon to look before it acts again.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, assert_never

import structlog

from shiftlog.agenda import of_config, questions
from shiftlog.config import pairing as pairings
from shiftlog.config.pairing import Pairing
from shiftlog.config.schema import Config
from shiftlog.control import decisions
from shiftlog.errors import ShiftlogError, cause
from shiftlog.home import PYTHON
from shiftlog.journal.database import JournalError
from shiftlog.journal.phone import CardRow
from shiftlog.journal.store import Journal
from shiftlog.messages.message import FROM_PHONE, MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.phone import cards, conversation
from shiftlog.phone.cards import Card, Subject
from shiftlog.phone.conversation import Answer, Decide, Earlier, Run, Send, Tell, TurnAway, Welcome
from shiftlog.phone.outbox import Outbox, card_of
from shiftlog.phone.service import Form, Incoming
from shiftlog.shift.model import PAUSED
from shiftlog.system import programs
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Clock

COMMAND_LIMIT = 90.0
WIDTH = 40  # columns of a phone

log = structlog.get_logger("shiftlog")


class Result(NamedTuple):
    turned_away: str = ""  # the answer for someone who is not heard
    agent: str | None = None  # whose inbox may have changed


class _Errand(NamedTuple):
    incoming: Incoming
    earlier: CardRow | None
    begun_at: float
    is_repeat: bool  # an earlier try was cut short

    @property
    def written_at(self) -> float:
        return min(self.incoming.at or self.begun_at, self.begun_at)

    @property
    def about(self) -> tuple[str, str, Subject]:
        """The key, agent and subject of the card that is answered."""
        subject = card_of(self.earlier).subject if self.earlier else None
        assert self.earlier and subject
        return self.earlier.key, self.earlier.agent or "", subject


class Desk:
    def __init__(self, config: Callable[[], Config], journal: Journal, clock: Clock) -> None:
        self._config, self._journal, self._clock = config, journal, clock
        self._outbox = Outbox(config, journal, clock)

    def take(self, incoming: Incoming, pairing: Pairing) -> Result:
        """Deal with a message. If this raises, the message must be given again."""
        records, now, config = self._journal.phone, self._clock.wall(), self._config()
        if (taken := records.taken(incoming.id)) and taken.is_done:
            return Result()
        row = records.find(incoming.token, incoming.ref)
        earlier = Earlier(row.agent, card_of(row)) if row else None
        action = conversation.respond(incoming, pairing, list(config.agents), earlier, now)
        if action is None:
            return Result()
        if isinstance(action, TurnAway):
            if action.is_wrong_guess:
                guesses = [*pairing.wrong_guesses, incoming.sender]
                pairings.update(config.home, replace(pairing, wrong_guesses=guesses))
            if pairing.takes_code(now):  # it may be the owner's, and must not be heard if it comes again
                records.take(incoming.id, now, is_done=True)
            return Result(action.text)
        if not pairing.is_complete:
            paired = replace(pairing, person=incoming.sender, chat=incoming.chat, code="", wrong_guesses=[])
            pairings.update(config.home, paired)
        errand = _Errand(incoming, row, taken.begun_at if taken else now, bool(taken))
        if isinstance(action, Answer | Decide | Run) and not taken:
            records.take(incoming.id, now, is_done=False)
        try:
            self._act(action, errand)
        except JournalError:
            raise
        except Exception as error:  # or one message would hold up all that follow it
            if not isinstance(error, OSError | ShiftlogError):
                log.error("a message from the phone failed", exc_info=error)
            self._finish(errand, Card(body=f"That was not done: {cause(error)}"))
        return Result(agent=action.agent if isinstance(action, Send) else row.agent if row else None)

    def _act(self, action: Welcome | Tell | Send | Answer | Decide | Run, errand: _Errand) -> None:
        match action:
            case Welcome():
                agents = ", ".join(self._config().agents) or "none yet"
                head = f"Paired with shiftlog on {os.uname().nodename}. The agents: {agents}."
                with self._finishing(errand):
                    self._tell(errand, Card(head, conversation.HELP))
                    self._outbox.post_what_waits()
            case Tell(text):
                self._finish(errand, Card(body=text))
            case Send():
                self._send(action, errand)
            case Answer(text):
                self._answer(text, errand)
            case Decide():
                self._decide(action, errand)
            case Run():
                self._finish(errand, Card(body=self._run(action, errand), is_verbatim=True))
            case _:
                assert_never(action)

    @contextmanager
    def _finishing(self, errand: _Errand) -> Iterator[None]:
        with self._journal.db.transaction():
            yield
            self._journal.phone.take(errand.incoming.id, errand.begun_at, is_done=True)

    def _finish(self, errand: _Errand, card: Card) -> None:
        with self._finishing(errand):
            self._tell(errand, card)

    def _tell(self, errand: _Errand, card: Card, agent: str | None = None) -> None:
        self._outbox.post(f"answer {errand.incoming.id}", card, agent)

    def _send(self, send: Send, errand: _Errand) -> None:
        config, at, name = self._config(), errand.written_at, send.agent
        sender = (
            Sender(Speaker.UNKNOWN, "") if send.is_forwarded else Sender(Speaker.OWNER, config.owner_name)
        )
        with self._finishing(errand):
            self._journal.inbox.add(name, MessageKind.SEND, sender, at, text=send.text, topic=FROM_PHONE)
            remarks = [self._hold_up(name)]
            if send.is_forwarded:
                remarks.insert(0, f"{name} gets that as someone else's text, and not as your word.")
            elif words := conversation.own_words(send.text):
                of_config.record_owners_words(config, name, words, at)
            if any(remarks):
                self._tell(errand, Card(body=" ".join(remarks)), name)

    def _hold_up(self, name: str) -> str:
        """A sentence on why a message will wait for long, if it will."""
        state = self._journal.agent(name).state
        if not state.orders.wanted:
            return f"It will wait until {name} is started."
        if state.phase in PAUSED:
            return f"It will wait until {name} has a chat again."
        if state.chat.activity in (Activity.BLOCKED, Activity.LOGGED_OUT, Activity.LIMITED):
            return f"It will wait, as {name} is {state.chat.activity}."
        return ""

    def _answer(self, text: str, errand: _Errand) -> None:
        config, now, (key, agent, subject) = self._config(), errand.begun_at, errand.about
        if self._outbox.incident_of(subject):
            questions.adopt(of_config.of(config, agent), self._journal, now)
        question = self._outbox.question_of(agent, subject)
        # A daemon that was killed may have ended the question, and not queued the answer.
        was_ended_by_this = errand.is_repeat and question and abs((question.ended_at or 0.0) - now) < 1
        if not (question and (question.is_open or was_ended_by_this)):
            self._finish_stale(errand, agent)
            return
        with self._finishing(errand):
            questions.answer(
                config, self._journal, question, text, now, written_at=errand.written_at, topic=FROM_PHONE
            )
            self._journal.phone.end(key, cards.ending(f"Answered: {questions.chosen(question, text)}"))
            if hold_up := self._hold_up(agent):
                self._tell(errand, Card(body=hold_up), agent)

    def _decide(self, decide: Decide, errand: _Errand) -> None:
        key, agent, subject = errand.about
        if not (errand.is_repeat and self._outbox.decision_on(agent, subject)):
            if not (incident := self._outbox.incident_of(subject)):
                self._finish_stale(errand, agent)
                return
            decisions.decide(
                self._config(), incident, self._clock, is_allowed=decide.is_allowed, text=decide.text
            )
        with self._finishing(errand):
            self._journal.phone.end(key, self._outbox.decision_on(agent, subject) or "Decided.")

    def _finish_stale(self, errand: _Errand, agent: str) -> None:
        """A late reply is not passed on: without its question, a bare "yes" could mean anything."""
        advice = f" To tell {agent} all the same, write {agent}: TEXT" * (errand.incoming.form is Form.TEXT)
        ending = f"\nIt says: {errand.earlier.ending}" if errand.earlier and errand.earlier.ending else ""
        self._finish(errand, Card(body=conversation.STALE + advice + ending))

    def _run(self, run: Run, errand: _Errand) -> str:
        """What the command prints. Only `restart` is unsafe to repeat: the same order is not added twice."""
        if errand.is_repeat and run.words[0] == "restart":
            name = run.words[1]
            state = self._journal.agent(name).state
            if state.is_changing_chats or self._journal.handovers(name, errand.begun_at):
                return f"{name}: handing over"
        home = self._config().home.root
        env = {**os.environ, "SHIFTLOG_HOME": str(home), "COLUMNS": str(WIDTH)}
        command = [*PYTHON, "-X", "utf8", "-m", "shiftlog", *run.words]
        finished = programs.run(command, COMMAND_LIMIT, cwd=home, given=run.given, env=env)
        if finished.timed_out:
            return f"{run.words[0]} took too long, and was stopped. Try it from a shell."
        return finished.text.strip() or f"{run.words[0]} printed nothing."
