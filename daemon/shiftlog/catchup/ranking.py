"""The order in which the pieces of a shift get room in a seed.

A piece is an event at some length, or one sentence of a reply. So a long item is cut before a short one is
dropped. The rules go by structure, and know no language. Room goes to:

1. The owner's messages, newest first: the start of each, then the rest. Then the question that each answered.
2. The last turn's last actions or replies; of a reply, the first and last sentences.
3. The latest action or message of each kind, the rarest first. A kind is a command's first two words, a
   tool or a sender. Failures are kinds of their own.
4. The sentence before each short answer of the owner's.
5. By turns, sentences of replies, by the share of their words that the rest of the shift lacks; and earlier
   actions, each kind's second latest and then its third.
6. More of each command, output and message.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from math import fsum
from typing import NamedTuple

from shiftlog.catchup.own_commands import LOOKS
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event, Kind
from shiftlog.history.questions import question_in
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import CUT, ends

SHORT, LONG = 220, 700  # characters of a message, a command or an output
SHORT_ANSWER = 25  # a message this short makes no sense without what it answers
IN_HAND = 3  # the shift's last actions and replies
SENTENCES_TO_AN_ACTION = 3  # as they take turns
_FEW_WORDS = 5  # added to each sentence's count, so that a word or two do not make a find
LOG_LINES = 10  # so many lines of one pattern in an output are a log or a listing
REPLY_LIMIT = 6_000  # characters. Of a longer reply, only the start and the end can be shown
REPLIES_READ = 300  # the latest. No seed could hold more
_SENTENCE_END = re.compile(
    r"(?:(?<=[^\d\s][.!?])|(?<=\d\d[.!?]))(?= +\S)|(?<=[。！？])(?=\S)|(?<=\S)(?= *\n)"
)
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")  # with no digit, so not a count, a time or a hash
_PREPARATION = re.compile(r"(?:cd [^;&\n]+(?:&&|;|\n)\s*|\w+=\S* +)*")
_LOOKING = re.compile(rf"{LOOKS}[^;&>\n]*")
_IN_GIT = re.compile(r"(git (add|commit)\b(\"[^\"]*\"|'[^']*'|[^;&|\"'])*(&& *)?)+")


@dataclass(eq=False)
class Item:
    """A message, a reply or an action, as a seed may show it."""

    event: Event
    repeats: int = 0  # earlier actions that were just the same

    @cached_property
    def sentences(self) -> list[str]:
        """A reply's sentences and lines, each with the spaces or line breaks before it."""
        return _sentences(ends(self.event.text, REPLY_LIMIT))

    @cached_property
    def result(self) -> str:
        """An action's output, without the lines of a log or a listing. The last line always stays."""
        lines = [line.strip() for line in self.event.output.split("\n") if line.strip()]
        patterns = [re.sub(r"\w+\s*", "x", line) for line in lines]
        alike = Counter(patterns)
        kept = [
            CUT if alike[pattern] >= LOG_LINES else line
            for line, pattern in zip(lines, patterns, strict=True)
        ]
        return re.sub(rf"(?:{re.escape(CUT)}\n)+", f"{CUT}\n", "\n".join([*kept[:-1], *lines[-1:]]))


@dataclass
class Exchange:
    message: Item | None
    items: list[Item] = field(default_factory=list)


class Piece(NamedTuple):
    item: Item
    extent: int  # a length in characters; or for a reply, the number of a sentence


class _Kind(NamedTuple):
    program: str  # or a tool, or a message's sender
    second_word: str
    outcome: ActionOutcome | None


def is_routine(action: Event) -> bool:
    """Whether an action changed nothing, or is told better by another part of the seed."""
    if action.outcome is not ActionOutcome.DONE:
        return False
    if action.role is Role.RUN:
        return len(action.text) < 2000 and bool(_IN_GIT.fullmatch(_command(action)))
    return action.role in (Role.LOOK, Role.SCRIPT)


def rank(exchanges: list[Exchange], owner_limit: int) -> list[Piece]:
    """The exchanges' pieces, best first. No message of the owner's gets over `owner_limit` characters."""
    items = [item for each in reversed(exchanges) for item in (*reversed(each.items), each.message) if item]
    owners = [item for item in items if item.event.kind is Kind.MESSAGE and item.event.by is Speaker.OWNER]
    replies = [item for item in items if item.event.kind is Kind.REPLY][:REPLIES_READ]
    others = [
        item
        for item in items
        if item.event.kind is Kind.ACTION
        or (item.event.kind is Kind.MESSAGE and item.event.by not in (Speaker.OWNER, Speaker.SHIFTLOG))
    ]
    answered = list(_answered(exchanges))[::-1][:REPLIES_READ]
    latest, earlier = _by_kind(others)
    sentences = iter(_by_new_words(replies, items))
    in_turn = zip_longest(*[sentences] * SENTENCES_TO_AN_ACTION, (Piece(item, SHORT) for item in earlier))
    pieces = [
        *(Piece(item, 2 * SHORT) for item in owners),
        *(Piece(item, owner_limit) for item in owners if min(len(item.event.text), owner_limit) > 2 * SHORT),
        *(piece for reply, _ in answered for piece in _question(reply)),
        *_in_hand(exchanges[-1]),
        *(Piece(item, SHORT) for item in latest),
        *(
            Piece(reply, len(reply.sentences) - 1)
            for reply, answer in answered
            if len(answer) <= SHORT_ANSWER
        ),
        *filter(None, chain.from_iterable(in_turn)),
        *(Piece(item, LONG) for item in (*latest, *earlier)),
    ]
    return list(dict.fromkeys(pieces))


def _sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if part.strip()]


def _command(action: Event) -> str:
    """A shell command without any `cd` or variables before it."""
    return _PREPARATION.sub("", action.text, count=1)


def _answered(exchanges: list[Exchange]) -> Iterator[tuple[Item, str]]:
    """The last reply before each of the owner's messages, with that message."""
    reply = None
    for exchange in exchanges:
        if reply and exchange.message and exchange.message.event.by is Speaker.OWNER:
            yield reply, exchange.message.event.text
            reply = None
        for item in exchange.items:
            if item.event.kind is Kind.REPLY and not item.event.in_subagent:
                reply = item


def _question(reply: Item) -> list[Piece]:
    """The question that a reply ends with, if any, from its last sentence back."""
    asked = len(_sentences(question_in(reply.event.text) or ""))
    return [Piece(reply, number) for number in range(len(reply.sentences))[::-1][:asked]]


def _in_hand(last: Exchange) -> Iterator[Piece]:
    """How the shift ended: its last few actions, and the first and last sentences of a reply among them."""
    for item in reversed(last.items[-IN_HAND:]):
        if item.event.kind is Kind.ACTION:
            yield Piece(item, SHORT)
        elif item.sentences:
            yield from (Piece(item, len(item.sentences) - 1), Piece(item, 0))


def _by_kind(newest_first: list[Item]) -> tuple[list[Item], list[Item]]:
    """The latest item of each kind, and then the rest: each kind's second latest, its third, and so on.

    In each round the rarest kind is first, and then the rarest program, so a hundred test runs cannot crowd
    out one refund. Last of all come edits, commands that only looked, and a failure that went through later,
    which alone would mislead.
    """
    kinds = {item: _kind(item.event) for item in newest_first}
    programs = Counter(kind.program for kind in kinds.values())
    seen, went_through, rounds = Counter[_Kind](), set[str](), dict[Item, int]()
    for item, kind in kinds.items():
        event = item.event
        if event.outcome is ActionOutcome.DONE:
            went_through.add(event.text)
            is_minor = event.role is Role.EDIT or bool(_LOOKING.fullmatch(_command(event)))
        else:
            is_minor = event.kind is Kind.ACTION and event.text in went_through
        rounds[item] = len(kinds) if is_minor else seen[kind]
        seen[kind] += not is_minor
    in_order = sorted(
        kinds, key=lambda item: (rounds[item], seen[kinds[item]], programs[kinds[item].program])
    )
    return [item for item in in_order if not rounds[item]], [item for item in in_order if rounds[item]]


def _kind(event: Event) -> _Kind:
    words = re.sub(r"\d+", "0", _command(event)[:SHORT]).split() if event.role is Role.RUN else []
    program, second_word, *_ = (*words, "", "")
    return _Kind(program or event.tool or f"{event.by} {event.sender}", second_word, event.outcome)


def _by_new_words(replies: list[Item], items: list[Item]) -> list[Piece]:
    """The replies' sentences, by the share of their words that the rest of the shift does not have.

    A word that is in n places counts for 1/n. A sentence that a later reply repeats is left out.
    """
    words, said = dict[Piece, set[str]](), set[str]()
    for item in replies:
        for number, sentence in enumerate(item.sentences):
            if len(sentence) <= SHORT_ANSWER or sentence.strip() not in said:
                words[Piece(item, number)] = set(_WORD.findall(sentence[: 2 * SHORT].lower()))
        said.update(map(str.strip, item.sentences))
    uses = Counter(chain.from_iterable(words.values()))
    for event in (item.event for item in items[: 10 * REPLIES_READ] if item.event.kind is not Kind.REPLY):
        uses.update(set(_WORD.findall(f"{event.text[:LONG]} {event.output[-SHORT:]}".lower())))
    return sorted(
        words,
        key=lambda piece: -fsum(1 / uses[word] for word in words[piece]) / (len(words[piece]) + _FEW_WORDS),
    )
