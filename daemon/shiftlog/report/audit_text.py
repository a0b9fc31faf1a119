"""The audit as text. It is made from the same data that `--json` prints."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from shiftlog.report import layout
from shiftlog.report.schema import Agent, Handover
from shiftlog.text.formatting import count, one_line, printable
from shiftlog.times import durations

_NOTES = {"written": "notes", "none": "no notes", "not-needed": "idle"}

_LEFT = {
    "question": "Its question, unanswered",
    "request": "A message with no reply",
    "queued": "A message, still queued",
    "prompt": "An action that awaited approval, not-run",
    "action": "An action, outcome unknown",
    "goal": "A goal",
    "timer": "A timer",
    "loop": "A loop",
    "job": "A background job",
    "subagent": "A subagent",
}

MissedSlot = Mapping[str, str]  # agent, slot, why


def render(
    handovers: Sequence[Handover], missed: Sequence[MissedSlot], totals: Mapping[str, int]
) -> list[str]:
    lines = [line for handover in handovers for line in (*describe(handover), "")]
    if missed:
        lines += ["Slots with no handover:", *_missed(missed), ""]
    return lines + [
        line for sentence in sentences(totals, len(missed)) for line in layout.paragraph(sentence)
    ]


def outcome(handover: Handover) -> str:
    stop, notes = handover["stop"], handover["notes"]
    if stop is None or notes is None or handover["stopped_at"] is None:
        return "under way"
    how = {"clear": "cleared", "adopted": "adopted"}.get(handover["reason"], stop)
    if handover["recovered"]:
        return f"{how}, recovered"
    return "crashed" if stop == "crashed" else f"{how}, {_NOTES[notes]}"


def describe(handover: Handover) -> list[str]:
    title = (
        f"{_minute(handover['begun_at'])}  {handover['agent']}  ({handover['reason']})  {outcome(handover)}"
    )
    lines = [title] if layout.width() == layout.FULL_WIDTH else layout.paragraph(title)

    def add(label: str, text: str) -> None:
        lines.extend(layout.paragraph(text, f"  {label:<9}"))

    if handover["stop"] == "crashed" and handover["exit"]:
        add("Exit", f"The chat {handover['exit']}.")
    if handover["asked_at"] and handover["notes"] == "none" and not handover["request_delivered"]:
        add("Request", "Not delivered: the chat was never safely at its prompt.")
    if handover["stopped_at"]:
        gap = handover["gap_seconds"]
        add(
            "Gap",
            "Not known, as there was no entry"
            if gap is None
            else f"{durations.spell(gap)} after the last entry",
        )
    if handover["commits"] is not None:
        add("Found", _found(handover))
    for sentence in handover["missing"]:
        add("Missing", sentence)
    for warning in handover["warnings"]:
        add("Lost" if warning in handover["losses"] else "Invented", warning)
    if tokens := handover["tokens"]:
        add(
            "Tokens", "{input:,} in, {output:,} out; {context:,} in its context at the end".format_map(tokens)
        )
    if handover["recovered"]:
        add("Notes", f"Recovered from a copy of the chat: {one_line(handover['recovered_notes'] or '', 600)}")
    elif handover["not_recovered"]:
        add("Notes", f"Not recovered: {handover['not_recovered']}")
    for item in handover["ended_with_it"]:
        first_line = item["text"].partition("\n")[0] if item["kind"] in ("job", "subagent") else item["text"]
        add("Left", f"{_LEFT[item['kind']]}: {one_line(first_line, 300)}")
    if handover["ended_processes"]:
        add("Ended", "; ".join(handover["ended_processes"]))
    if handover["left_running"]:
        add("Alive", f"Perhaps the old chat's, and not ended: {'; '.join(handover['left_running'])}")
    if handover["draft"]:
        for number, line in enumerate(printable(handover["draft"]).split("\n")):
            start = f"  {'' if number else 'Draft':<9}"
            lines += [start + line] if layout.width() == layout.FULL_WIDTH else layout.paragraph(line, start)
    add("Receipt", receipt(handover))
    return lines


def _found(handover: Handover) -> str:
    commits, subjects = len(handover["commits"] or ()), handover["subjects"]
    named = "; ".join([*subjects, *(["…"] if commits > len(subjects) else [])])
    parts = [f"{count(commits, 'commit')} ({named})"] if commits else []
    for number, noun in ((handover["changed_files"], "changed file"), (handover["posts"], "board post")):
        parts += [count(number, noun)] if number else []
    return ", ".join(parts) or (
        "Nothing in what could be read" if handover["missing"] else "No commits or changed files"
    )


def receipt(handover: Handover | Agent) -> str:
    if handover["receipt_at"] is None or handover["started_at"] is None:
        return (handover["receipt"] or "").replace("-", " ")
    took = datetime.fromisoformat(handover["receipt_at"]) - datetime.fromisoformat(handover["started_at"])
    return (
        f"{handover['receipt']} after {durations.spell(max(0.0, took.total_seconds()))}: {handover['found']}"
    )


def sentences(totals: Mapping[str, int], missed: int) -> list[str]:
    first = (
        f"{count(totals['handovers'], 'restart')}: {totals['notes_written']:,} wrote notes, "
        f"{totals['forced']:,} forced, {count(totals['receipts_verified'], 'receipt')} verified."
    )
    rest = [
        f"{totals[key]:,} {words}"
        for key, words in (
            ("notes_not_needed", "had nothing new to write"),
            ("crashed", "crashed"),
            ("notes_recovered", "had notes recovered"),
        )
        if totals[key]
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
        *([", ".join(rest) + "."] if rest else []),
    ]


def _missed(missed: Sequence[MissedSlot]) -> list[str]:
    """Lines for missed slots. A run with one agent and cause is one line, so a holiday is not fourteen."""
    runs: list[list[MissedSlot]] = []
    latest: dict[str, list[MissedSlot]] = {}
    for slot in missed:
        if slot["agent"] not in latest or latest[slot["agent"]][0]["why"] != slot["why"]:
            runs.append([])
            latest[slot["agent"]] = runs[-1]
        latest[slot["agent"]].append(slot)
    lines = []
    for run in runs:
        more = f" ({len(run):,} slots, to {_minute(run[-1]['slot'])})" if len(run) > 1 else ""
        lines += layout.paragraph(
            f"{run[0]['agent']}: {run[0]['why']}{more}", f"  {_minute(run[0]['slot'])}  "
        )
    return lines


def _minute(iso: str | None) -> str:
    return (iso or "")[:16].replace("T", " ")
