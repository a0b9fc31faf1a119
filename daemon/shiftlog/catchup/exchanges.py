"""The last shift in a seed: each message, beside its actions and its reply, oldest first."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

from shiftlog import bundled
from shiftlog.catchup import ranking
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
_RECURRING = (Role.TIMER, Role.LOOP)

Chosen = dict[int, list[int]]  # for each item's id(), the extents of its chosen pieces


class Exchanges:
    def __init__(
        self,
        events: Sequence[Event],
        unfinished: Sequence[EndedWithIt],
        cutoff: float | None,
        tz: tzinfo,
        cwd: Path,
    ) -> None:
        """Events in `unfinished` are left out, since they have a section of their own."""
        self._tz, self._cutoff, self._cwd = tz, cutoff, f"{cwd}/"
        self._told = {(item["text"].partition("\n")[0]) for item in unfinished if item["by"] == Speaker.AGENT}
        self._questions = [item["text"] for item in unfinished if item["kind"] == "question"]
        self._cut_off = {
            (item["at"] // 1, item["text"][:100]) for item in unfinished if item["kind"] == "request"
        }
        self._withdrawn = set(map(id, withdrawn(events)))
        self._routine = 0
        self._exchanges = self._group(events)
        self._place = {  # of each item's exchange
            id(item): place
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

    def _group(self, events: Sequence[Event]) -> list[Exchange]:
        exchanges, same = [Exchange(None)], dict[tuple[object, ...], Item]()
        for event in events:
            if event.kind is Kind.MESSAGE:
                if event.outcome is None:  # or it was still queued
                    exchanges.append(Exchange(Item(event)))
            elif event.kind is Kind.REPLY:
                for question in self._questions:
                    event.text = event.text.removesuffix(question).rstrip()
                exchanges[-1].items += [Item(event)] if event.text else []
            elif ranking.is_routine(event):
                self._routine += event.role not in (Role.OWN, Role.SCRIPT)
            elif not self._is_told(event):
                item, key = Item(event), (event.tool, event.text, event.outcome, event.output)
                if earlier := same.get(key):
                    item.repeats, earlier.repeats = earlier.repeats + 1, -1
                exchanges[-1].items.append(item)
                same[key] = item
        for exchange in exchanges:
            exchange.items = [item for item in exchange.items if item.repeats >= 0]
        return [exchange for exchange in exchanges if _is_news(exchange)]

    def _is_told(self, action: Event) -> bool:
        could_be = action.outcome in ranking.UNSETTLED or action.role in _RECURRING
        return could_be and action.described.partition("\n")[0] in self._told

    def _is_cut_off(self, message: Event) -> bool:
        return message.kind is Kind.MESSAGE and (message.at // 1, message.text[:100]) in self._cut_off

    def _owner_limit(self, room: int) -> int:
        """The most characters of one message, such that all of the owner's fit."""
        said = [exchange.message.event for exchange in self._exchanges if exchange.message]
        texts = [event.text for event in said if event.by is Speaker.OWNER and not self._is_cut_off(event)]
        sizes = [(len(text), size(text) + 2 * text.count("\n")) for text in texts]

        def total(limit: int) -> float:
            return sum(20 + in_bytes * min(1.0, limit / max(length, 1)) for length, in_bytes in sizes)

        longest = max((length for length, _ in sizes), default=0)
        if total(longest) <= room * _MOST_OWNER_SHARE:
            return longest
        return bisect(range(1, longest), room * OWNER_SHARE, key=total)

    # Writing it out

    def _render(self, pieces: Sequence[Piece]) -> str:
        chosen: Chosen = {}
        for piece in pieces:
            chosen.setdefault(id(piece.item), []).append(piece.extent)
        lines, day, is_before_entry, has_owner = list[str](), "", False, False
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
            lines += [self._heading(message, when, chosen), *body]
        title = bundled.message("last-shift-with-owner" if has_owner else "last-shift")
        return "\n".join(["", *([title, *lines] if lines else []), self._left_out(pieces), ""])

    def _heading(self, message: Item | None, when: str, chosen: Chosen) -> str:
        if message is None or message.event.by is Speaker.SHIFTLOG:
            return f"{when} Of its own accord:"
        event = message.event
        name = f" ({defuse(event.sender)})" if event.by is Speaker.AGENT and event.sender else ""
        name += " (later withdrawn)" if id(event) in self._withdrawn else ""
        heading, length = f"{when} {_SENDERS[event.by]}{name}:", max(chosen.get(id(message), [0]))
        if self._is_cut_off(event):
            return f"{heading} (the request that was cut off, above)"
        if not length:
            return f"{heading} {CUT}"
        text = ends(event.text, length)
        return f"{heading}\n{owners_words(text) if event.by is Speaker.OWNER else quote(one_line(text))}"

    def _body(self, exchange: Exchange, chosen: Chosen) -> Iterator[str]:
        for item in exchange.items:
            if extents := chosen.get(id(item)):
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
        output = "" if is_plain_edit else _output(item, length)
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
        missing = self._in_all - self._tally({id(piece.item): piece.item for piece in pieces}.values())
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
    is_screen = item.event.role is Role.SCREEN
    kept = _with_cuts(item.lines, set(numbers), _SENTENCE_LIMIT, " / " if is_screen else " ")
    return f"{'Its screen' if is_screen else 'Replied'}: {kept}"


def _output(item: Item, length: int) -> str:
    kept, room = set[int](), length
    for number in item.best_lines:
        if kept and len(item.lines[number]) > room:
            break
        kept.add(number)
        room -= len(item.lines[number]) + 6
    return _with_cuts(item.lines, kept, length, " / ")


def _with_cuts(lines: list[str], kept: set[int], longest: int, between: str) -> str:
    """The kept lines joined into one, with a mark wherever others are left out."""
    text = ""
    for number in sorted(kept):
        gap = (between if text else "") if number == 0 or number - 1 in kept else f" {CUT} "
        text += gap + ends(lines[number], longest)
    text = one_line(text + (f" {CUT}" if kept and len(lines) - 1 not in kept else ""))
    return re.sub(f"({re.escape(CUT)}[ /]*)+{re.escape(CUT)}", CUT, text)
