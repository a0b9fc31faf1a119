"""The seed's first two sections: what the last chat left unfinished, and the notes recovered from it."""

from collections.abc import Sequence
from datetime import datetime, tzinfo

from shiftlog.history.conversation import LooseEndKind
from shiftlog.journal.store import EndedWithIt, HandoverRow
from shiftlog.messages.sender import Speaker
from shiftlog.notes.reading.reader import Notes
from shiftlog.text.budget import Section
from shiftlog.text.formatting import ends
from shiftlog.text.quoting import owners_words, quote

_LIMIT = 700  # characters of an item
_K = LooseEndKind
_LABELS = {
    _K.QUESTION: "It asked your owner this at {time}, and has had no answer",
    _K.REQUEST: "This request from {sender} at {time} was cut off before its reply. Check how far it got",
    _K.QUEUED: "This message from {sender} was still queued, so no chat has seen it",
    _K.PROMPT: "This was waiting for a person's approval, so it is not-run",
    _K.ACTION: "This was cut off at {time}, so its outcome is unknown. Check before you repeat it",
    _K.GOAL: "This goal ended with the chat, unmet",
    _K.TIMER: "This timer ended with the chat. Set it again, unless it is no longer wanted",
    _K.LOOP: "This loop ended with the chat. Set it again, unless it is no longer wanted",
    _K.JOB: "This background job was ended with the chat. Start it again if it is needed",
    _K.SUBAGENT: "This subagent had not finished. Start it again if it is needed",
}
_SENDERS = {
    Speaker.OWNER: "your owner",
    Speaker.AGENT: "another agent",
    Speaker.BOARD: "the board",
    Speaker.JOB: "a timer or job",
    Speaker.HARNESS: "the harness",
}


def merged(lists: Sequence[Sequence[EndedWithIt]]) -> list[EndedWithIt]:
    """The loose ends of several chats, each once, in the order of their claim."""
    unique = {(item["kind"], item["text"]): item for items in lists for item in items}
    return sorted(unique.values(), key=lambda item: list(LooseEndKind).index(LooseEndKind(item["kind"])))


def section(items: Sequence[EndedWithIt], tz: tzinfo, budget: int) -> Section:
    def line(item: EndedWithIt, most: int) -> str:
        when, by = datetime.fromtimestamp(item["at"], tz), Speaker(item["by"])
        label = _LABELS[LooseEndKind(item["kind"])].format(
            time=f"{when:%H:%M}", sender=_SENDERS.get(by, "an unknown sender")
        )
        text = ends(item["text"], most)
        return f"- {label}:\n{owners_words(text) if by is Speaker.OWNER else quote(text)}"

    def limit(item: EndedWithIt) -> int:
        """The most characters to show of one item. A long request is given whole if the budget allows."""
        longest = budget // 3 if item["by"] == Speaker.OWNER else min(budget // 8, 3 * _LIMIT)
        return max(100, longest * len(item["text"]) // max(1, len(item["text"].encode())))

    return Section(
        "Unfinished business:",
        "unfinished thing",
        [line(item, limit(item)) for item in items],
        [line(item, len(item["text"])) for item in items],
    )


def recovered(rows: Sequence[HandoverRow], to_read: Sequence[Notes]) -> Section:
    """The recovered notes that the chat will not find in `to_read`, the notes that it is told to read."""
    stamps = {entry.at // 1 for notes in to_read for entry in notes.entries if entry.is_recovered}
    unseen = [row for row in rows if (row.handover.stopped_at or 0.0) // 1 not in stamps]
    lines = [line for row in unseen for line in row.facts.get("recovered", "").split("\n") if line.strip()]
    title = "Recovered notes. A copy of the last chat wrote them afterwards, and could check nothing:"
    return Section(
        title, "recovered line", [quote(ends(line, 2 * _LIMIT)) for line in lines], list(map(quote, lines))
    )
