"""`audit`: every handover, with its receipt."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

from shiftlog import clock, durations
from shiftlog.journal.store import HandoverFacts, HandoverRow
from shiftlog.report import layout
from shiftlog.shift.model import Ending, Handover, NotesOutcome, Receipt
from shiftlog.text import count, printable

Missed = Sequence[tuple[str, float, str]]
_NOTES = {NotesOutcome.WRITTEN: "notes", NotesOutcome.NONE: "no notes", NotesOutcome.NOT_NEEDED: "idle"}


def gap(handover: Handover) -> float | None:
    if handover.last_note_at is None or handover.stopped_at is None:
        return None
    return round(max(0.0, handover.stopped_at - handover.last_note_at), 3)


def outcome(handover: Handover) -> str:
    if handover.stop is None or handover.stopped_at is None or handover.notes is None:
        return "under way"
    return "crashed" if handover.stop is Ending.CRASHED else f"{handover.stop}, {_NOTES[handover.notes]}"


def handover_json(row: HandoverRow, tz: tzinfo) -> dict[str, Any]:
    handover = row.handover
    return {
        "agent": row.agent,
        "number": handover.number,
        "reason": handover.reason,
        "begun_at": clock.iso(handover.begun_at, tz),
        "asked_at": clock.iso(handover.asked_at, tz),
        "request_delivered": handover.request_delivered,
        "stopped_at": clock.iso(handover.stopped_at, tz),
        "started_at": clock.iso(handover.started_at, tz),
        "notes": handover.notes,
        "stop": handover.stop,
        "exit": handover.exit,
        "last_note_at": clock.iso(handover.last_note_at, tz),
        "gap_seconds": gap(handover),
        "commits": row.facts.get("commits"),
        "changed_files": row.facts.get("changed_files"),
        "posts": row.facts.get("posts"),
        "tokens": row.facts.get("tokens"),
        "transcript": row.facts.get("transcript", [None])[0],
        "archived": row.facts.get("archived", 0),
        "warnings": [text for _, text in row.facts.get("flags", [])],
        "ended_processes": list(handover.ended),
        "receipt": handover.receipt,
        "receipt_at": clock.iso(handover.receipt_at, tz),
        "found": handover.found,
        "draft": handover.draft,
    }


def summary(rows: Sequence[HandoverRow]) -> dict[str, int]:
    receipts = Counter(row.handover.receipt for row in rows)
    stops = Counter(row.handover.stop for row in rows)
    return {
        "handovers": len(rows),
        "notes_written": sum(row.handover.notes is NotesOutcome.WRITTEN for row in rows),
        "notes_not_needed": sum(row.handover.notes is NotesOutcome.NOT_NEEDED for row in rows),
        "forced": stops[Ending.FORCED],
        "crashed": stops[Ending.CRASHED],
        "receipts_verified": receipts[Receipt.VERIFIED],
        "receipts_unverified": receipts[Receipt.UNVERIFIED],
        "receipts_missing": receipts[Receipt.MISSING],
        "receipts_pending": receipts[Receipt.PENDING],
    }


def as_json(rows: Sequence[HandoverRow], missed: Missed, tz: tzinfo) -> dict[str, Any]:
    return {
        "summary": summary(rows),
        "handovers": [handover_json(row, tz) for row in rows],
        "missed": [{"agent": agent, "slot": clock.iso(slot, tz), "why": why} for agent, slot, why in missed],
    }


def as_text(rows: Sequence[HandoverRow], missed: Missed, tz: tzinfo) -> list[str]:
    lines = [line for row in rows for line in (*describe(row, tz), "")]
    if missed:
        lines += ["Slots with no handover:", *_missed(missed, tz), ""]
    return lines + sentences(summary(rows), len(missed))


def describe(row: HandoverRow, tz: tzinfo) -> list[str]:
    handover, facts = row.handover, row.facts
    lines = [f"{layout.minute(handover.begun_at, tz)}  {row.agent}  ({handover.reason})  {outcome(handover)}"]

    def add(label: str, text: str) -> None:
        lines.extend(layout.paragraph(text, f"  {label:<9}"))

    if handover.stop is Ending.CRASHED and handover.exit:
        add("Exit", f"The chat {handover.exit}.")
    if (
        handover.asked_at
        and handover.stop
        and not handover.request_delivered
        and handover.notes is NotesOutcome.NONE
    ):
        add("Request", "Not delivered: the chat was never safely at its prompt.")
    if handover.stopped_at:
        seconds = gap(handover)
        length = (
            "No entry to go by" if seconds is None else f"{durations.spell(seconds)} after the last entry"
        )
        add("Gap", length)
    if "commits" in facts:
        add("Found", _found(facts))
    for kind, text in facts.get("flags", []):
        add("Invented" if kind == "stamp" else "Lost", text)
    if tokens := facts.get("tokens"):
        add(
            "Tokens", "{input:,} in, {output:,} out; {context:,} in its context at the end".format_map(tokens)
        )
    if handover.ended:
        add("Ended", "; ".join(handover.ended))
    if handover.draft:
        for number, line in enumerate(printable(handover.draft).split("\n")):
            lines.append(f"  {'' if number else 'Draft':<9}{line}")
    add("Receipt", receipt(handover))
    return lines


def _found(facts: HandoverFacts) -> str:
    commits, subjects = len(facts["commits"]), facts.get("subjects", [])
    named = "; ".join([*subjects, *(["…"] if commits > len(subjects) else [])])
    found = [f"{count(commits, 'commit')} ({named})"] if commits else []
    for number, noun in ((facts.get("changed_files"), "changed file"), (facts.get("posts"), "board post")):
        found += [count(number, noun)] if number else []
    return ", ".join(found) or "No commits or changed files"


def receipt(handover: Handover) -> str:
    if handover.receipt_at is None or handover.started_at is None:
        return handover.receipt.replace("-", " ")
    took = durations.spell(max(0.0, handover.receipt_at - handover.started_at))
    return f"{handover.receipt} after {took}: {handover.found}"


def sentences(totals: dict[str, int], missed: int) -> list[str]:
    first = (
        f"{count(totals['handovers'], 'restart')}: {totals['notes_written']:,} wrote notes, "
        f"{totals['forced']:,} forced, {count(totals['receipts_verified'], 'receipt')} verified."
    )
    rest = [
        f"{number:,} {words}"
        for number, words in (
            (totals["notes_not_needed"], "had nothing new to write"),
            (totals["crashed"], "crashed"),
        )
        if number
    ]
    rest += [
        f"{count(number, 'receipt')} {kind}"
        for kind in ("unverified", "missing", "pending")
        if (number := totals[f"receipts_{kind}"])
    ]
    if missed:
        rest.append(f"{count(missed, 'slot')} gave no handover")
    return [
        first if totals["handovers"] else "No restarts yet.",
        *layout.paragraph(", ".join(rest) + ("." if rest else "")),
    ]


def _missed(missed: Missed, tz: tzinfo) -> list[str]:
    """A holiday is one line, not fourteen."""
    runs: list[tuple[str, str, list[float]]] = []
    latest: dict[str, tuple[str, str, list[float]]] = {}
    for agent, slot, why in missed:
        if agent not in latest or latest[agent][1] != why:
            runs.append((agent, why, []))
            latest[agent] = runs[-1]
        latest[agent][2].append(slot)
    lines = []
    for agent, why, slots in runs:
        more = f" ({len(slots):,} slots, to {layout.minute(slots[-1], tz)})" if len(slots) > 1 else ""
        lines += layout.paragraph(f"{agent}: {why}{more}", f"  {layout.minute(slots[0], tz)}  ")
    return lines
