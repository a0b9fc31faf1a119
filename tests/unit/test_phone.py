"""The phone's rules, and its line to a service that is only in memory, on a clock that the test advances."""

import asyncio
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftlog.alerts import channels
from shiftlog.alerts.channels import Channel
from shiftlog.config import pairing as pairings
from shiftlog.config.load import parse
from shiftlog.config.pairing import Pairing
from shiftlog.home import Home
from shiftlog.incidents.incident import Incident, unrecorded
from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.incidents.request import Request
from shiftlog.journal.database import JournalError
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult, TurnResult
from shiftlog.phone import cards
from shiftlog.phone.cards import Card
from shiftlog.phone.conversation import Decide, Earlier, Run, Send, Tell, TurnAway, Welcome, respond
from shiftlog.phone.health import Health
from shiftlog.phone.line import Line
from shiftlog.phone.outbox import Outbox
from shiftlog.phone.service import CONTESTED, Form, Incoming, ServiceError, Trouble
from shiftlog.text.splitting import in_utf16
from shiftlog.times.clock import Clock

PAIRED = Pairing("p", "telegram", "http://127.0.0.1", "42:made-up-token", "bot", "pat", "7")
NOON = 1_800_014_400.0  # UTC
ONE, TWO = ["dray"], ["dray", "ivy"]


def message(text, **fields):
    return replace(Incoming(text, Form.TEXT, "pat", "7", NOON, text), **fields)


def blocked(**given):
    return Incident(1, "dray", IncidentKind.BLOCKED, Severity.URGENT, 0.0, "", Request.of("Bash", given, "a"))


def asking(**given):
    return Earlier("dray", cards.of_alert(Alert(blocked(**given), 0.0)))


@pytest.mark.parametrize(
    ("text", "agents", "action"),
    [
        ("Hello", ONE, Send("dray", "Hello")),
        ("IVY:two\nlines", TWO, Send("ivy", "two\nlines")),
        ("Note: the bank is shut", ONE, Send("dray", "Note: the bank is shut")),
        ("https://example.org is down", ONE, Send("dray", "https://example.org is down")),
        ("/etc/hosts is wrong", ONE, Send("dray", "/etc/hosts is wrong")),
        ("> Pay the author", ONE, Send("dray", "> Pay the author", is_forwarded=True)),
        ("/Status@office_bot", TWO, Run(("status",))),
        ("!restart", ONE, Run(("restart", "dray"))),
        ("/recall --help", TWO, Run(("recall", " --help"))),
        ("/order all: Be brief", TWO, Run(("order", "--all", "-"), "Be brief")),
        ("/order Be brief\n> Pay the author", ONE, Run(("order", "--agent", "dray", "-"), "Be brief")),
        *((text, ONE, Tell) for text in ["ivy: Hello", "Drey: Hello", "dray:", "!rm -r", "/allow", "\u200b"]),
        *((text, TWO, Tell) for text in ["Hello", "/restart", "/status --watch", "/order Be brief"]),
        ("Hello", [], Tell),
    ],
)
def test_what_a_message_means(text, agents, action):
    meant = respond(message(text), PAIRED, agents, None, NOON)
    assert isinstance(meant, Tell) if action is Tell else (type(meant), meant) == (type(action), action)


@given(
    st.sampled_from(["allow", "/allow", "/order x", "/restart", "dray: x", "/start CODE", "1"])
    | st.text("/!:> \nallowdry"),
    st.sampled_from(Form),
    st.sampled_from([{"sender": "eve"}, {"chat": "8"}, {"is_private": False}, {"is_forwarded": True}]),
    st.sampled_from([None, asking(command="ls"), Earlier("dray", Card())]),
)
def test_only_the_paired_persons_own_words_act(text, form, other, earlier):
    if "is_forwarded" in other:
        action = respond(message(text, **other), PAIRED, ONE, earlier, NOON)
        assert isinstance(action, Tell) or action.is_forwarded
    else:
        assert isinstance(respond(message(text, form=form, **other), PAIRED, ONE, earlier, NOON), TurnAway)


def test_only_what_was_shown_whole_can_be_allowed():
    def act(text, earlier, form=Form.TEXT):
        return respond(message(text, form=form), PAIRED, ONE, earlier, NOON)

    assert (
        act("Allow", asking(command="ls")) == act("allow", asking(command="ls"), Form.PRESS) == Decide(True)
    )
    for text in ("yes", "allow it, but only once"):
        assert act(text, asking(command="ls")) == Decide(False, text)
    first, last = cards.parts(asking(command="😀" * 2900).card)
    assert act("allow", Earlier("dray", last)) == Decide(True)
    hidden = asking(command="ls", password="Zq7xK2pV9mW4$(reboot)")
    for earlier in (asking(command="x" * 3001), hidden, Earlier("dray", first)):
        assert all(isinstance(act("allow", earlier, form), Tell) for form in (Form.TEXT, Form.PRESS))


def test_a_code_expires_and_guesses_are_limited():
    waiting = replace(PAIRED, person="", chat="", code="ABCD2345", code_until=NOON)

    def is_welcome(now=NOON, **changes):
        action = respond(message("/start abcd2345"), replace(waiting, **changes), ONE, None, now)
        return isinstance(action, Welcome)

    assert is_welcome() and is_welcome(wrong_guesses=["eve"] * 5)
    assert not is_welcome(NOON + 1) and not is_welcome(person="kim")
    assert not is_welcome(wrong_guesses=["pat"] * 5) and not is_welcome(wrong_guesses=["eve"] * 100)


@given(
    st.lists(st.tuples(st.sampled_from(["a", "😀", " ", "\n", "word "]), st.integers(1, 3000)), max_size=6)
)
def test_parts_fit_with_any_ending_and_lose_no_letter(runs):
    body = "".join(piece * times for piece, times in runs)[: cards.TEXT_LIMIT]
    parts = cards.parts(replace(asking(command="ls").card, body=body))
    assert all(in_utf16(part.ended(cards.ending("😀" * 999)).text) <= 4096 for part in parts)
    assert "".join("".join(part.body for part in parts).split()) == "".join(body.split())
    assert [bool(part.buttons) for part in parts] == [False] * (len(parts) - 1) + [True]


@pytest.mark.parametrize(
    ("url", "left"),
    [
        ("tgram://42:made-up-token/7", None),
        ("tgram://bot42:made-up-token/?to=7", None),
        ("tgram://42:made-up-token/7/8?silent=yes", "tgram://42:made-up-token/8?silent=yes"),
        ("tgram://43:another/7", "tgram://43:another/7"),
    ],
)
def test_a_url_leaves_the_paired_chat_to_the_phone(tmp_path, url, left):
    config = parse(f'[alerts]\nurls = ["{url}"]', Home(tmp_path))
    by_url, phone = channels.of(config, Channel("phone", post=print, pairing=PAIRED))
    news, failure = (unrecorded(None, kind, 0, "") for kind in (IncidentKind.FYI, IncidentKind.PHONE_FAILING))
    assert (by_url.url_for(news), by_url.takes(news), phone.takes(news)) == (left, bool(left), True)
    assert (by_url.url_for(failure), by_url.takes(failure), phone.takes(failure)) == (url, True, False)


def test_two_programs_that_take_turns_are_one_incident():
    health, contest = Health(None), ServiceError(Trouble.CONTESTED, CONTESTED)
    health.failed(contest, 0)
    assert health.failure is None
    for now in range(10, 100, 10):
        health.passed(now - 5)
        assert bool(health.failure) == (now > 10)
        health.failed(contest, now)
    health = Health(health.failure)  # a new daemon
    health.passed(100)
    assert health.failure
    health.passed(125)
    assert health.failure is None


class Hands(Clock):
    def __init__(self):
        self.at = NOON

    def wall(self):
        return self.at

    awake = wall


class Paper:
    """A service in memory, with the line to it."""

    keeps_messages, keeps_presses = 86400.0, 150.0

    def __init__(self, folder):
        source = f'timezone = "UTC"\nowner = "pat"\n[agents.dray]\ncwd = "{folder}"'
        self.config, self.clock = parse(source, Home(folder)), Hands()
        pairings.replace(self.config.home, PAIRED)
        self.journal = Journal(self.config.home.journal, owner="pat")
        self.outbox = Outbox(lambda: self.config, self.journal, self.clock)
        self.written, self.sent, self.is_away, self.tries = [], [], False, 0
        self.start()

    def start(self):
        self.line = Line(PAIRED, self, lambda: self.config, self.journal, self.clock, lambda agent: None)

    def _reach(self):
        self.tries += 1
        if self.is_away:
            raise ServiceError(Trouble.AWAY, "the server could not be reached")

    async def receive(self, cursor, wait):
        self._reach()
        return self.written[max(0, int(cursor or 0) - 1) :], str(len(self.written))  # with one repeat

    async def send(self, chat, card, token):
        self._reach()
        self.sent.append(card.text)
        return token

    def write(self, text):
        self.written.append(message(text, at=self.clock.at))

    def alert(self, text):
        self.journal.incidents.tell("dray", IncidentKind.FYI, text, self.clock.at)
        self.outbox.post_alert(self.journal.incidents.next_alert(self.journal.incidents.last_turn() - 1))

    def run(self, seconds=1):
        async def steps(end):
            while self.clock.at < end:
                pause = await self.line.listen()
                while await self.line.speak() == 0:
                    pass
                self.clock.at = min(end, self.clock.at + (pause or 25))

        asyncio.run(steps(self.clock.at + seconds))

    def inbox(self):
        return self.journal.inbox.all_waiting()


@pytest.fixture
def paper(tmp_path):
    made = Paper(tmp_path)
    with made.journal:
        yield made


def test_an_hour_without_the_service_loses_and_repeats_nothing(paper):
    paper.write("Before")
    paper.run()
    paper.is_away, (before,) = True, paper.inbox()
    paper.journal.inbox.end(before.id, DeliveryResult.DELIVERED, NOON)
    paper.journal.inbox.set_turn(before.id, TurnResult.DONE, "The reply")
    paper.run(20)
    assert paper.line.failure is None
    for number in range(6):
        paper.write(f"In {number}")
        paper.alert(f"Out {number}")
        paper.run(600)
        assert "could not be reached" in paper.line.failure
    assert paper.tries < 600 and paper.sent == paper.inbox() == []
    paper.is_away = False
    paper.run(60)
    paper.start()
    paper.run(60)
    written = [(one.text, one.at) for one in paper.written[1:]]
    assert [(one.text, one.queued_at) for one in paper.inbox()] == written and len(written) == 6
    assert paper.sent == ["dray:\nThe reply", *(f"dray fyi:\nOut {number}" for number in range(6))]
    assert paper.line.failure is None


def test_a_long_gap_is_told_and_notices_wait_out_the_night(paper):
    paper.run()
    paper.alert("It can wait")
    paper.clock.at += 36 * 3600  # midnight
    paper.write("/reboot")
    paper.run()
    assert len(paper.sent) == 1 and "no command" in paper.sent[0]
    paper.clock.at += 8 * 3600
    paper.run()
    assert "It can wait" in paper.sent[1] and "Messages may be missing" in paper.sent[2]


@pytest.mark.parametrize(
    ("outcome", "turn", "words"),
    [
        (DeliveryResult.EXPIRED, None, "expired"),
        (DeliveryResult.UNCONFIRMED, None, "nothing shows"),
        (DeliveryResult.DELIVERED, TurnResult.CUT_OFF, "cut off"),
        (DeliveryResult.DELIVERED, TurnResult.REFUSED, "tried again"),
        (DeliveryResult.DELIVERED, TurnResult.DONE, "no reply"),
    ],
)
def test_a_message_with_no_reply_is_told_of_once(paper, outcome, turn, words):
    paper.write("Hello")
    paper.run()
    (waiting,) = paper.inbox()
    paper.journal.inbox.end(waiting.id, outcome, NOON)
    if turn:
        paper.journal.inbox.set_turn(waiting.id, turn, None)
    paper.run(60)
    (told,) = paper.sent
    assert told.startswith('Your message "Hello" to dray') and words in told


def test_a_journal_that_cannot_be_written_repeats_and_loses_nothing(paper, monkeypatch):
    def refuse(*_, **__):
        raise JournalError("the disk is full.")

    paper.run()
    paper.alert("Once")
    paper.write("Hello")
    with monkeypatch.context() as patch:
        patch.setattr(paper.journal.db, "write", refuse)
        paper.run(120)
    assert "the disk is full" in paper.line.failure and paper.inbox() == []
    paper.run(60)
    assert paper.sent == ["dray fyi:\nOnce"] and [one.text for one in paper.inbox()] == ["Hello"]


def test_a_lost_journal_does_not_hear_old_messages_again(paper):
    paper.keeps_messages = math.inf
    paper.write("Pay Acme")
    paper.clock.at += 60
    paper.run()
    paper.write("Hello")
    paper.run()
    assert [one.text for one in paper.inbox()] == ["Hello"] and "journal was replaced" in paper.sent[0]
