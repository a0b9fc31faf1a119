"""The text that a model's service may have refused. Quoted in a seed, it would stop the new chat too.

An answer from the model shows that all before it was accepted. So when a conversation ends in refused turns,
the cause is its last answer or something after that. This is pure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from shiftlog.harness.transcripts.facts import Role
from shiftlog.history.conversation import LooseEndKind
from shiftlog.history.events import CLEARED, REFUSED, Event, Kind
from shiftlog.journal.store import EndedWithIt
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import count

_CALLS_AT_ONCE = 10  # the most tools whose outputs are taken to have gone to the model together
_WORDS = (LooseEndKind.REQUEST, LooseEndKind.QUESTION, LooseEndKind.QUEUED)  # that quote a message or a reply
_LIKENESS = 100  # characters by which a loose end is known for a message


@dataclass
class Sifted:
    safe: list[Event] = field(default_factory=list)
    suspects: list[Event] = field(default_factory=list)  # of an action, only the output is held back
    seed_was_refused: bool = False  # a chat never had an answer, so anything that its seed quoted may be why

    @property
    def suspects_a_post(self) -> bool:
        return any(event.by is Speaker.BOARD for event in self.suspects)

    def allows(self, item: EndedWithIt) -> bool:
        """Whether a piece of unfinished business may be quoted."""
        start = item["text"][:_LIKENESS]
        return item["kind"] not in _WORDS or not any(
            start in event.text if event.kind is Kind.REPLY else start == event.text[:_LIKENESS]
            for event in self.suspects
        )

    def account(self) -> str:
        """What is held back, for the chat and its owner. It is empty if nothing was refused."""
        if not (self.suspects or self.seed_was_refused):
            return ""
        messages = [event for event in self.suspects if event.kind is Kind.MESSAGE]
        owners = sum(event.by is Speaker.OWNER for event in messages)
        replies = sum(event.kind is Kind.REPLY for event in self.suspects)
        outputs = len(self.suspects) - len(messages) - replies
        parts = (
            (owners, f"{count(owners, 'message')} from the owner"),
            (len(messages) - owners, f"{count(len(messages) - owners, 'message')} from others"),
            (replies, count(replies, "reply", "replies")),
            (outputs, f"the output of {count(outputs, 'action')}"),
            (self.suspects_a_post and not self.seed_was_refused, "the board's posts"),
            (self.seed_was_refused, "all news of git, the board and other sources"),
        )
        held = ", ".join([*(words for is_held, words in parts if is_held), "any patch"])
        return f"An earlier chat's turns were refused, so what may be the cause is left out: {held}."


def sift(events: Sequence[Event], *, drops_refused: bool) -> Sifted:
    """Part `events` into those that may be quoted and those that may not.

    With `drops_refused` the harness goes on without a refused message, so a later answer does not clear it.
    """
    sifted, suspected = Sifted(), set[int]()
    for conversation in _conversations(events):
        answered, unproven, is_refused = list[Event](), list[Event](), False
        for event, is_answer in _with_answers(conversation):
            if is_answer:
                answered += [*unproven, event]
                unproven, is_refused = [], False
            elif _is_remark(event, REFUSED):
                is_refused = True
                suspected.update(id(one) for one in unproven if drops_refused)
            else:
                unproven.append(event)
        if is_refused:
            suspected.update(map(id, (*_last_answer(answered), *unproven)))
            sifted.seed_was_refused |= not answered and _began_refused(conversation)
    for event in events:
        is_quotable = bool(event.output) if event.kind is Kind.ACTION else event.by is not Speaker.SHIFTLOG
        is_suspect = id(event) in suspected and is_quotable and not event.in_subagent
        if is_suspect:
            sifted.suspects.append(event)
        if not is_suspect or event.kind is Kind.ACTION:  # an act is always told, or it might be done again
            sifted.safe.append(replace(event, output="") if is_suspect else event)
    return sifted


def _is_remark(event: Event, text: str) -> bool:
    return event.by is Speaker.SHIFTLOG and event.text == text


def _conversations(events: Sequence[Event]) -> Iterator[list[Event]]:
    """Each conversation, without the messages that were still queued, which no model has seen."""
    conversation: list[Event] = []
    for event in events:
        if conversation and (event.shift != conversation[-1].shift or _is_remark(event, CLEARED)):
            yield conversation
            conversation = []
        if event.kind is not Kind.MESSAGE or event.outcome is None:
            conversation.append(event)
    yield conversation


def _with_answers(conversation: list[Event]) -> Iterator[tuple[Event, bool]]:
    """Each event, and whether it shows that a turn went through.

    With no transcript, a screen may be an answer or an error. So there, it goes by which turns were refused.
    """
    if not any(event.role is Role.SCREEN for event in conversation):
        yield from (
            (event, event.kind is not Kind.MESSAGE and not event.in_subagent) for event in conversation
        )
        return
    turns: list[list[Event]] = [[]]
    for event in conversation:
        if event.kind is Kind.MESSAGE and not _is_remark(event, REFUSED):
            turns.append([])
        turns[-1].append(event)
    is_refused = False
    for turn in turns:
        may_be_unseen = is_refused and turn is turns[-1]  # the chat ended too soon for a remark
        is_refused = may_be_unseen or any(_is_remark(event, REFUSED) for event in turn)
        yield from ((event, not is_refused) for event in turn)


def _began_refused(conversation: list[Event]) -> bool:
    """Whether the first refusal came before anything but the seed."""
    before = takewhile(lambda event: not _is_remark(event, REFUSED), conversation)
    return not any(event.is_work for event in before)


def _last_answer(answered: list[Event]) -> list[Event]:
    """The last reply, or the last tools to be called. The service had yet to be given them."""
    latest = [event for event in reversed(answered) if not event.in_subagent][:_CALLS_AT_ONCE]
    return list(takewhile(lambda event: event.kind is Kind.ACTION, latest)) or [
        event for event in latest[:1] if event.kind is Kind.REPLY
    ]
