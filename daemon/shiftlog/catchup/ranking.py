"""Ranks the pieces of a shift's exchanges by their claim on a seed. It goes by structure, never by wording.

A piece is an event at some length, or one sentence of a reply. So a long item is cut before a short one is
dropped.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftlog.catchup.rarity import Rarity, sentences
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event, Kind
from shiftlog.history.questions import question_in
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import ends

EVENTS_WEIGHED = 600  # of replies and actions: the latest, and then earlier ones that are out of the ordinary
TEXT_WEIGHED = 400_000  # characters, shared among them
MESSAGES_WEIGHED = 500  # the latest of the owner's, and as many of others'. No seed could hold more
SHORT, LONG = 220, 700  # characters of a message, a command or an output
SHORT_ANSWER = 25  # a message this short makes no sense without what it answers
UNSETTLED = (ActionOutcome.NOT_RUN, ActionOutcome.UNKNOWN)

# What each kind of piece is worth at the most. Rarity scales all but the first three.
_OWNER_SHORT, _OWNER_WHOLE, _ANSWERED = 1000.0, 200.0, 100.0
_BY_OUTCOME = {ActionOutcome.NOT_RUN: 12.0, ActionOutcome.UNKNOWN: 12.0, ActionOutcome.FAILED: 7.0}
_BY_ROLE = {Role.USE: 9.0, Role.RUN: 5.0, Role.SUBAGENT: 5.0, Role.ASK: 50.0, Role.EDIT: 1.5}
_OTHER_ACTION, _LOOKING_COMMAND, _SENTENCE, _OTHERS_MESSAGE = 3.0, 2.0, 3.4, 5.0
_REPEAT, _LONGER, _FIRST_SENTENCE, _IN_HAND = 0.15, 0.2, 1.1, 3.0  # factors
_NOISE = 0.35  # a line of output that is worth less than this share of the best one is left out
_SENTENCE_WORDS = 8  # nearly every sentence has a few words of its own
_LOOKS = re.compile(
    r"(ls|cat|head|tail|grep|rg|find|wc|tree|pwd|stat|diff|sed -n|git "
    r"(status|diff|log|show|branch))\b[^;&>\n]*"
)
_IN_GIT = re.compile(r"(git (add|commit)\b(\"[^\"]*\"|'[^']*'|[^;&|\"'])*(&& *)?)+")


@dataclass(slots=True)
class Item:
    """A message, a reply or an action, as a seed may show it."""

    event: Event
    lines: list[str] = field(default_factory=list)  # of an action's output, or a reply's sentences
    repeats: int = 0  # earlier actions that were just the same
    best_lines: list[int] = field(default_factory=list)  # of an output, the most telling first


@dataclass
class Exchange:
    message: Item | None
    items: list[Item] = field(default_factory=list)


class Piece(NamedTuple):
    score: float
    item: Item
    extent: int  # a length in characters; or for a reply, the number of a sentence


def is_routine(action: Event) -> bool:
    """Whether an action changed nothing, or is told better by another part of the seed."""
    if action.outcome is not ActionOutcome.DONE:
        return action.role is Role.OWN
    if action.role is Role.RUN:
        return len(action.text) < 2000 and bool(_IN_GIT.fullmatch(action.text))
    return action.role in (Role.OWN, Role.LOOK, Role.SCRIPT)


def rank(exchanges: list[Exchange], owner_limit: int) -> list[Piece]:
    """The exchanges' pieces, best first. No message of the owner's gets over `owner_limit` characters."""
    items = _weighed([item for exchange in exchanges for item in exchange.items])
    length = max(400, TEXT_WEIGHED // max(1, len(items)))
    for item in items:
        event = item.event
        if event.kind is Kind.ACTION or event.role is Role.SCREEN:
            text = ends(event.output if event.kind is Kind.ACTION else event.text, length)
            item.lines = [line.strip() for line in text.split("\n") if line.strip()]
        else:
            item.lines = sentences(ends(event.text, 3 * length))
    messages = _latest_messages(exchanges)
    commands = [item.event.text[:LONG] for item in items if item.event.kind is Kind.ACTION]
    rarity = Rarity(
        [*(item.lines for item in items), commands, (item.event.text[:SHORT] for item in messages)]
    )

    in_hand = {id(item) for exchange in exchanges[-1:] for item in exchange.items[-8:]}
    pieces = [
        piece._replace(score=piece.score * _IN_HAND) if id(piece.item) in in_hand else piece
        for piece in (*_actions(items, rarity), *_replies(items, rarity))
    ]
    pieces += [*_messages(messages, rarity, owner_limit), *_what_was_answered(exchanges)]
    return sorted(pieces, key=lambda piece: (-piece.score, -piece.item.event.at))


def _latest_messages(exchanges: list[Exchange]) -> list[Item]:
    messages = [exchange.message for exchange in exchanges if exchange.message]
    owners = [item for item in messages if item.event.by is Speaker.OWNER]
    others = [item for item in messages if item.event.by is not Speaker.OWNER]
    return owners[-MESSAGES_WEIGHED:] + others[-MESSAGES_WEIGHED:]


def _weighed(items: list[Item]) -> list[Item]:
    earlier, latest = items[: -EVENTS_WEIGHED * 2 // 3], items[-EVENTS_WEIGHED * 2 // 3 :]
    programs = Counter(item.event.text.partition(" ")[0] for item in items)

    def ordinariness(item: Item) -> float:
        event = item.event
        is_odd = event.role is Role.USE or event.outcome in UNSETTLED
        return 0 if is_odd else 3 if event.kind is Kind.REPLY else programs[event.text.partition(" ")[0]]

    kept = {
        id(item)
        for item in sorted(earlier, key=lambda item: (ordinariness(item), -item.event.at))[
            : EVENTS_WEIGHED // 3
        ]
    }
    return [item for item in earlier if id(item) in kept] + latest


def _messages(messages: list[Item], rarity: Rarity, owner_limit: int) -> Iterator[Piece]:
    for item in messages:
        rare = rarity.of(item.event.text[:SHORT])
        if item.event.by is Speaker.OWNER:
            yield Piece(_OWNER_SHORT + rare, item, 2 * SHORT)
            if len(item.event.text) > 2 * SHORT:
                yield Piece(_OWNER_WHOLE - len(item.event.text) / 1e4, item, max(owner_limit, 2 * SHORT))
        elif item.event.by is not Speaker.SHIFTLOG:
            yield Piece(_OTHERS_MESSAGE * rare, item, SHORT)
            yield Piece(_OTHERS_MESSAGE * rare * _LONGER, item, LONG)


def _what_was_answered(exchanges: list[Exchange]) -> Iterator[Piece]:
    """The end of the reply before each of the owner's messages."""
    reply = None
    for exchange in exchanges:
        if reply and reply.lines and exchange.message and exchange.message.event.by is Speaker.OWNER:
            last = len(reply.lines) - 1
            if question := question_in(reply.event.text):
                yield from (
                    Piece(_ANSWERED, reply, last - back)
                    for back in range(min(len(sentences(question)), last + 1))
                )
            elif len(exchange.message.event.text) <= SHORT_ANSWER:
                yield Piece(_SENTENCE * 0.7, reply, last)
            reply = None
        replies = [
            item for item in exchange.items if item.event.kind is Kind.REPLY and not item.event.in_subagent
        ]
        reply = replies[-1] if replies else reply


def _actions(items: list[Item], rarity: Rarity) -> Iterator[Piece]:
    actions = [item for item in items if item.event.kind is Kind.ACTION]
    programs = Counter(_program(item.event, words) for item in actions for words in (1, 2))
    seen, went_through = set(), set()
    for item in reversed(actions):  # of those that are alike, the last counts
        event, scores = item.event, [rarity.of(line) for line in item.lines]
        if scores:  # a result is most often at the end
            scores[-1] += 0.15
            scores[0] += 0.05
        telling = [number for number, score in enumerate(scores) if score >= _NOISE * max(scores)]
        item.best_lines = sorted(telling, key=lambda number: -scores[number])
        most = _BY_ROLE.get(event.role or Role.USE, _OTHER_ACTION)
        if event.role is Role.RUN and _LOOKS.fullmatch(event.text):
            most = _LOOKING_COMMAND
        if event.outcome is ActionOutcome.DONE:
            went_through.add(event.text)
        elif event.text in went_through:  # in the end, so that this failure alone would mislead
            most *= _REPEAT
        else:
            most = max(most, _BY_OUTCOME[event.outcome or ActionOutcome.UNKNOWN])
        seldom_run = sum(programs[_program(event, words)] ** -0.5 for words in (1, 2)) / 2
        novel = min(1.0, max([rarity.of(event.text[:LONG]), *scores]))
        likeness = (
            rarity.shape(event.text[:LONG]),
            event.outcome,
            *(rarity.shape(item.lines[n]) for n in item.best_lines[:1]),
        )
        score = most * (0.35 * seldom_run + 0.65 * novel) * (_REPEAT if likeness in seen else 1.0)
        seen.add(likeness)
        yield Piece(score, item, SHORT)
        if max(len(event.text), len(event.output)) > SHORT:
            yield Piece(score * _LONGER, item, LONG)


def _program(action: Event, words: int) -> tuple[str, ...]:
    return (
        action.tool,
        str(words),
        *(action.text.split(maxsplit=2)[:words] if action.role is Role.RUN else ()),
    )


def _replies(items: list[Item], rarity: Rarity) -> Iterator[Piece]:
    said, shapes = set(), set()
    for item in reversed([item for item in items if item.event.kind is Kind.REPLY]):
        scores = {}
        for number, sentence in enumerate(item.lines):
            if sentence not in said:
                score = rarity.of(sentence, _SENTENCE_WORDS) * (
                    _REPEAT if rarity.shape(sentence) in shapes else 1.0
                )
                is_specific = re.search(r"\d|`|\w\s+[A-Z][a-z]", sentence)  # a figure, code or a name
                scores[number] = (
                    score * (1.0 if is_specific else 0.8) * (_FIRST_SENTENCE if number == 0 else 1.0)
                )
            said.add(sentence)
            shapes.add(rarity.shape(sentence))
        for place, number in enumerate(sorted(scores, key=lambda number: -scores[number])):
            yield Piece(_SENTENCE * min(1.0, scores[number]) / (1 + 0.25 * place), item, number)
