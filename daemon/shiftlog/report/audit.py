"""The audit as data: every handover, with its receipt. audit_text.py puts it into words."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

from shiftlog.journal.store import HandoverRow
from shiftlog.report import schema
from shiftlog.shift.model import Ending, Handover, NotesOutcome, Receipt, Recovery
from shiftlog.times import local_time


def gap(handover: Handover) -> float | None:
    if handover.last_note_at is None or handover.stopped_at is None:
        return None
    return round(max(0.0, handover.stopped_at - handover.last_note_at), 3)


def handover_json(row: HandoverRow, tz: tzinfo) -> schema.Handover:
    handover = row.handover
    return {
        "agent": row.agent,
        "number": handover.number,
        "reason": handover.reason,
        "begun_at": local_time.iso(handover.begun_at, tz),
        "asked_at": local_time.iso(handover.asked_at, tz),
        "request_delivered": handover.request_delivered,
        "stopped_at": local_time.iso(handover.stopped_at, tz),
        "started_at": local_time.iso(handover.started_at, tz),
        "notes": handover.notes,
        "stop": handover.stop,
        "exit": handover.exit,
        "last_note_at": local_time.iso(handover.last_note_at, tz),
        "gap_seconds": gap(handover),
        "commits": row.facts.get("commits"),
        "subjects": row.facts.get("subjects", []),
        "missing": row.facts.get("missing", []),
        "changed_files": row.facts.get("changed_files"),
        "posts": row.facts.get("posts"),
        "tokens": row.facts.get("tokens"),
        "transcript": row.facts.get("transcript", [None])[0],
        "archived": row.facts.get("archived", 0),
        "warnings": [text for kind, text in row.facts.get("flags", []) if kind != "remark"],
        "losses": [text for kind, text in row.facts.get("flags", []) if kind == "lost"],
        "ended_processes": list(handover.ended),
        "left_running": row.facts.get("left_running", []),
        "ended_with_it": [
            {"kind": item["kind"], "text": item["text"]} for item in row.facts.get("ended_with_it", [])
        ],
        "recovered": handover.recovery is Recovery.RECOVERED,
        "recovered_notes": row.facts.get("recovered"),
        "not_recovered": _why_not_recovered(row),
        "shift": row.facts.get("shift"),
        "receipt": handover.receipt,
        "receipt_at": local_time.iso(handover.receipt_at, tz),
        "found": handover.found,
        "draft": handover.draft,
    }


def _why_not_recovered(row: HandoverRow) -> str | None:
    return {
        Recovery.DUE: "a copy of the chat is still to be asked.",
        Recovery.SKIPPED: "chats kept crashing, or the model's service was refusing them.",
        Recovery.FAILED: row.facts.get("not_recovered", "the copy gave no answer in time."),
        Recovery.RECOVERED: None,
        None: None,
    }[row.handover.recovery]


def summary(rows: Sequence[HandoverRow]) -> dict[str, int]:
    receipts = Counter(row.handover.receipt for row in rows)
    stops = Counter(row.handover.stop for row in rows)
    return {
        "handovers": len(rows),
        "notes_written": sum(row.handover.notes is NotesOutcome.WRITTEN for row in rows),
        "notes_not_needed": sum(row.handover.notes is NotesOutcome.NOT_NEEDED for row in rows),
        "notes_recovered": sum(row.handover.recovery is Recovery.RECOVERED for row in rows),
        "forced": stops[Ending.FORCED],
        "crashed": stops[Ending.CRASHED],
        "receipts_verified": receipts[Receipt.VERIFIED],
        "receipts_unverified": receipts[Receipt.UNVERIFIED],
        "receipts_missing": receipts[Receipt.MISSING],
        "receipts_pending": receipts[Receipt.PENDING],
    }


def missed_json(missed: Sequence[tuple[str, float, str]], tz: tzinfo) -> list[dict[str, str]]:
    return [
        {"agent": agent, "slot": local_time.iso(slot, tz) or "", "why": why} for agent, slot, why in missed
    ]
