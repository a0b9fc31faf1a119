"""The last shift in a seed: each message, beside its actions and its reply, oldest first."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path

from shiftlog import bundled
from shiftlog.catchup import own_commands, ranking
from shiftlog.catchup.ranking import Exchange, Item, Piece
from shiftlog.harness.transcripts.facts import ActionOutcome, Role
from shiftlog.history.events import Event, Kind, withdrawn
from shiftlog.journal.store import EndedWithIt
from shiftlog.messages.sender import Speaker
from shiftlog.text.formatting import CUT, count, ends, one_line, size
from shiftlog.text.quoting import defuse, owners_words, quote

OWNER_SHARE = 0.75  # of the room, if the owner's words cannot all be given whole
_MOST_OWNER_SHARE = 0.9  # if they can
_SENTENCE_LIMIT = 400
_WORTH_A_POINTER = 80  # characters. A shorter message is given again when it is repeated
_QUIET_SCREEN = 200  # characters. A chat with no transcript that showed no more than this did nothing
_SENDERS = {
    Speaker.OWNER: "Owner",
    Speaker.AGENT: "Another agent",
    Speaker.JOB: "A timer or job",
    Speaker.BOARD: "The board",
    Speaker.HARNESS: "The harness",
    Speaker.UNKNOWN: "An unknown sender",
}
_TRIED = {
    ActionOutcome.FAILED: "Failed",
    ActionOutcome.NOT_RUN: "Asked to, but not-run",
    ActionOutcome.UNKNOWN: "Outcome unknown",
}
_DONE = {Role.RUN: "Ran", Role.EDIT: "Edited"}
_UNSETTLED = (ActionOutcome.NOT_RUN, ActionOutcome.UNKNOWN)
_RECURRING = (Role.TIMER, Role.LOOP)

Chosen = dict[Item, list[int]]  # for each item, the extents of its chosen pieces


class Exchanges:
    def __init__(
        self,
        events: Sequence[Event],
        unfinished: Sequence[EndedWithIt],
        cutoff: float | None,
        tz: tzinfo,
        cwd: Path,
        remark_on: Callable[[Event], str] = lambda _message: "",
        *,
        notes: Collection[str] = (),
    ) -> None:
        """Events in `unfinished` are left out, since they have a section of their own.

        What `remark_on` says of a message of the owner's goes on a line below it, unquoted. `notes` are the
        notes' lines, which are not quoted again where the chat printed them.
        """
        self._tz, self._cutoff, self._cwd = tz, cutoff, f"{cwd}/"
        self._told = {(item["text"].partition("\n")[0]) for item in unfinished if item["by"] == Speaker.AGENT}
        self._questions = [item["text"] for item in unfinished if item["kind"] == "question"]
        self._cut_off = {
            (item["at"] // 1, item["text"][:100]) for item in unfinished if item["kind"] == "request"
        }
        self._withdrawn = set(map(id, withdrawn(events)))
        self._routine = 0
        self._exchanges = self._group(events, notes)
        self._remarks = {  # of each of the owner's messages, with the line break before it
            item: f"\n{one_line(defuse(remark_on(item.event)))}".rstrip()
            for exchange in self._exchanges
            if (item := exchange.message) and item.event.by is Speaker.OWNER
        }
        self._place = {  # of each item's exchange
            item: place
            for place, exchange in enumerate(self._exchanges)
            for item in (exchange.message, *exchange.items)
            if item
        }
        self._in_all = self._tally(
            item for exchange in self._exchanges for item in (exchange.message, *exchange.items) if item
        )

    def __bool__(self) -> bool:
        return bool(self._exchanges)

    def fit(self, room: int) -> str:
        """As much of the exchanges as fits in `room` bytes, with a last line on what was left out."""
        if not self._exchanges:
            return ""
        pieces = ranking.rank(self._exchanges, self._owner_limit(room))
        pieces = [piece for piece in pieces if not self._is_cut_off(piece.item.event)]
        most = 64
        while most < len(pieces) and size(self._render(pieces[:most])) <= room:
            most *= 2
        numbers = range(1, min(most, len(pieces)) + 1)
        fitting = bisect(numbers, room, key=lambda number: size(self._render(pieces[:number])))
        text = self._render(pieces[:fitting])
        return text if size(text) <= room else ""

    def _group(self, events: Sequence[Event], notes: Collection[str]) -> list[Exchange]:
        exchanges, same = [Exchange(None)], dict[tuple[object, ...], Item]()
        for event in events:
            if event.kind is Kind.MESSAGE:
                if event.outcome is None:  # or it was still queued
                    exchanges.append(Exchange(Item(event)))
            elif event.kind is Kind.REPLY:
                text = event.text
                for question in self._questions:
                    text = text.removesuffix(question).rstrip()
                exchanges[-1].items += [Item(replace(event, text=text))] if text.strip() else []
            elif self._is_told(event) or not (action := own_commands.without_own(event, notes)):
                continue
            elif ranking.is_routine(action):
                self._routine += action.role is not Role.SCRIPT
            else:
                item, key = Item(action), (action.tool, action.text, action.outcome, action.output)
                if earlier := same.get(key):
                    item.repeats, earlier.repeats = earlier.repeats + 1, -1
                exchanges[-1].items.append(item)
                same[key] = item
        for exchange in exchanges:
            exchange.items = [item for item in exchange.items if item.repeats >= 0]
        return [exchange for exchange in exchanges if _is_news(exchange)]

    def _is_told(self, action: Event) -> bool:
        could_be = action.outcome in _UNSETTLED or action.role in _RECURRING
        return could_be and action.described.partition("\n")[0] in self._told

    def _is_cut_off(self, message: Event) -> bool:
        return message.kind is Kind.MESSAGE and (message.at // 1, message.text[:100]) in self._cut_off

    def _owner_limit(self, room: int) -> int:
        """The most characters of one message, such that all of the owner's fit."""
        texts = {item.event.text for item in self._remarks if not self._is_cut_off(item.event)}
        sizes = [(len(text), size(text) + 2 * text.count("\n")) for text in texts if text]
        around = sum(20 + size(remark) for remark in self._remarks.values())

        def total(limit: int) -> float:
            return around + sum(in_bytes * min(1.0, limit / length) for length, in_bytes in sizes)

        longest = max((length for length, _ in sizes), default=0)
        if total(longest) <= room * _MOST_OWNER_SHARE:
            return longest
        return bisect(range(1, longest), room * OWNER_SHARE, key=total)

    # Writing it out

    def _render(self, pieces: Sequence[Piece]) -> str:
        chosen: Chosen = {}
        for piece in pieces:
            chosen.setdefault(piece.item, []).append(piece.extent)
        lines, day, is_before_entry, has_owner = list[str](), "", False, False
        given = dict[tuple[Speaker, str], str]()
        for place in sorted({self._place[item] for item in chosen}):
            exchange = self._exchanges[place]
            message, body = exchange.message, list(self._body(exchange, chosen))
            at = (message or exchange.items[0]).event.at
            if is_before_entry and self._cutoff is not None and at > self._cutoff:
                lines.append("(Your last entry was written here.)")
            is_before_entry = self._cutoff is not None and at <= self._cutoff
            moment = datetime.fromtimestamp(at, self._tz)
            when = f"{moment:%H:%M}" if day == f"{moment:%F}" else f"{moment:%F %H:%M}"
            day = f"{moment:%F}"
            has_owner |= bool(message and message.event.by is Speaker.OWNER)
            lines += [self._heading(message, when, chosen, given), *body]
        title = bundled.message("last-shift-with-owner" if has_owner else "last-shift")
        return "\n".join(["", *([title, *lines] if lines else []), self._left_out(pieces), ""])

    def _heading(
        self, message: Item | None, when: str, chosen: Chosen, given: dict[tuple[Speaker, str], str]
    ) -> str:
        """A message under its time and sender. `given` has the time of each that has been shown so far."""
        if message is None or message.event.by is Speaker.SHIFTLOG:
            return f"{when} Of its own accord:"
        event = message.event
        name = f" ({defuse(event.sender)})" if event.by is Speaker.AGENT and event.sender else ""
        name += " (later withdrawn)" if id(event) in self._withdrawn else ""
        heading, length = f"{when} {_SENDERS[event.by]}{name}:", max(chosen.get(message, [0]))
        remark, key = self._remarks.get(message, ""), (event.by, event.text)
        if self._is_cut_off(event):
            return f"{heading} (the request that was cut off, above){remark}"
        if not length:
            return f"{heading} {CUT}"
        if key in given and len(event.text) >= _WORTH_A_POINTER:
            return f"{heading} (the same as at {given[key]}){remark}"
        given[key], text = when, ends(event.text, length)
        return (
            f"{heading}\n{owners_words(text) if event.by is Speaker.OWNER else quote(one_line(text))}{remark}"
        )

    def _body(self, exchange: Exchange, chosen: Chosen) -> Iterator[str]:
        for item in exchange.items:
            if extents := chosen.get(item):
                line = (
                    _reply(item, extents)
                    if item.event.kind is Kind.REPLY
                    else self._action(item, max(extents))
                )
                yield quote(f"(subagent) {line}" if item.event.in_subagent else line)

    def _action(self, item: Item, length: int) -> str:
        event = item.event
        label = _TRIED.get(event.outcome or ActionOutcome.DONE) or _DONE.get(event.role or Role.USE, "Used")
        is_plain_edit = event.role is Role.EDIT and event.outcome is ActionOutcome.DONE
        what = event.text.replace(self._cwd, "") if is_plain_edit else event.described
        times = f" ({item.repeats + 1} times)" if item.repeats else ""
        output = "" if is_plain_edit else _output(item.result, length)
        return f"{label}{times}: {one_line(ends(what, length))}" + (f" => {output}" if output else "")

    def _tally(self, items: Iterable[Item]) -> Counter[Kind]:
        """How many events of each kind `items` stand for, without any that are no news or told elsewhere."""
        tally = Counter[Kind]()
        for item in items:
            event = item.event
            if event.kind is Kind.MESSAGE and (event.by is Speaker.SHIFTLOG or self._is_cut_off(event)):
                continue
            tally[event.kind] += 1 + item.repeats
        return tally

    def _left_out(self, pieces: Sequence[Piece]) -> str:
        missing = self._in_all - self._tally({piece.item for piece in pieces})
        numbers = (
            (missing[Kind.MESSAGE], "message", None),
            (missing[Kind.REPLY], "reply", "replies"),
            (missing[Kind.ACTION] + self._routine, "action", None),
        )
        left_out = ", ".join(count(*counted) for counted in numbers if counted[0])
        return bundled.message(
            "last-shift-end", left_out=f"Not shown: {left_out}. " if left_out else "", cut=CUT
        )


def _is_news(exchange: Exchange) -> bool:
    """Whether an exchange is worth showing. One that only signs for the notes or writes them is not."""
    if exchange.message and exchange.message.event.by is not Speaker.SHIFTLOG:
        return True
    shown = sum(len(item.event.text) for item in exchange.items if item.event.role is Role.SCREEN)
    said = sum(len(item.event.text) for item in exchange.items)
    has_acted = any(item.event.kind is Kind.ACTION for item in exchange.items)
    return has_acted or shown > _QUIET_SCREEN or said > 5 * _QUIET_SCREEN


def _reply(item: Item, numbers: list[int]) -> str:
    """The chosen sentences with their line breaks, and a mark wherever others are left out."""
    text, following = "", 0
    for number in sorted(numbers):
        sentence = item.sentences[number]
        if number > following:
            is_new_line = any("\n" in skipped for skipped in item.sentences[following:number])
            text += f" {CUT}" + ("\n" if text and is_new_line and "\n" not in sentence else "")
            sentence = sentence.lstrip(" ") if text.endswith("\n") else sentence.replace("\n\n", "\n")
        text += ends(sentence, _SENTENCE_LIMIT).replace(f"\n{CUT}\n", f" {CUT} ")
        following = number + 1
    text += f" {CUT}" if following < len(item.sentences) else ""
    return f"{'Its screen' if item.event.role is Role.SCREEN else 'Replied'}: {text.lstrip(' ')}"


def _output(result: str, length: int) -> str:
    """The start and the end of a result, on one line."""
    text = ends(result, length).replace(f"\n{CUT}", f" {CUT}").replace(f"{CUT}\n", f"{CUT} ")
    return one_line(text.replace("\n", " / ")).replace(f"{CUT} {CUT}", CUT)
