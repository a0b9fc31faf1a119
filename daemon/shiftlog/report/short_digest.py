"""The digest as it is read on a phone: what waits on the owner, and a few lines for each agent."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import accumulate

import wcwidth

from shiftlog.notes.marks import RECOVERED_TITLE
from shiftlog.report import jobs, schema, status_text, usage_text
from shiftlog.report.digest import AgentsDay, Digest
from shiftlog.text.formatting import count, one_line, printable

AGENT_LINES = 6  # with its heading
WAITING_LINES, ORDER_LINES = 9, 3  # so that three busy agents take 40 lines
_WENT_WRONG = ("refused", "cut-off", "missed")


def lines(digest: Digest, width: int) -> list[str]:
    """The digest's lines, none longer than `width`. What was cut is in `digest --full`."""
    needs = [_waiting(item) for item in digest["waiting"] if item["needs_a_person"]]
    needs += [f"! {agent['name']}: {text}" for agent in digest["agents"] for text in agent["missing"]]
    others = [f"- {status_text.headline(item)}" for item in digest["waiting"] if not item["needs_a_person"]]
    since = datetime.fromisoformat(digest["since"] or "")
    orders = [f"  {order_in_words(order)}" for order in reversed(digest["orders"])]
    over = dict.fromkeys(f"{item['agent'] or 'shiftlog'} {item['kind']}" for item in digest["cleared"])
    blocks = [
        [
            "Needs a person" if needs else "Nothing needs a person.",
            *_few([_two_lines(line, width) for line in needs + others], WAITING_LINES, "status"),
        ],
        *(_day(agent, since) for agent in digest["agents"]),
        ["Orders", *_few([[order] for order in orders], ORDER_LINES, "agenda --ended")] if orders else [],
        [
            *([f"Over by now: {', '.join(over)}."] if over else []),
            f"In all: {usage_text.in_words(digest['usage'])}.",
            "More: shiftlog digest --full",
        ],
    ]
    return [_cut(line, width) for block in blocks if block for line in ("", *block)][1:]


def order_in_words(order: Mapping[str, object]) -> str:
    what = {"open": "New", "done": "Ended"}.get(str(order["state"]), str(order["state"]).capitalize())
    return f"{what}, for {order['agent'] or 'all'}: {one_line(str(order['text']))}"


def _waiting(incident: schema.Incident) -> str:
    if incident["kind"] == "question":
        question = incident["message"].rpartition(" To answer: ")[0]
        return f"! {incident['agent']} asks ({incident['id']}): {question}"
    return f"! {status_text.headline(incident)}"


def _two_lines(line: str, width: int) -> list[str]:
    first, *rest = wcwidth.wrap(one_line(line, 3 * width), width)
    return [first, *[f"  {' '.join(rest)}"] * bool(rest)]


def _few(items: list[list[str]], room: int, command: str) -> list[str]:
    """The lines of as many items as fit in `room` lines, and where the others are."""
    if sum(map(len, items)) <= room:
        return [line for item in items for line in item]
    shown = sum(total < room for total in accumulate(map(len, items)))
    return [
        *(line for item in items[:shown] for line in item),
        f"  and {len(items) - shown} more: shiftlog {command}",
    ]


def _day(agent: AgentsDay, since: datetime) -> list[str]:
    """An agent's lines. What is overdue, next, or a job's result has room first, and what it did the rest."""
    done = [count(len(agent["entries"]), "entry", "entries"), count(len(agent["commits"]), "commit")]
    ahead = (
        [f"Next: {agent['next']}"]
        if agent["next"]
        else [f"Todo: {one['text']}" for one in agent["todos"][:1]]
    )
    if overdue := agent["overdue"]:
        ahead.append("Overdue" + f" ({len(overdue)})" * (len(overdue) > 1) + f": {overdue[0]['text']}")
    did = [entry["text"].replace(RECOVERED_TITLE, "(recovered)", 1) for entry in agent["entries"]]
    did = did or [commit["subject"] for commit in agent["commits"]]
    results = list(_job_results(agent["jobs"], since))
    room = AGENT_LINES - 1 - len(ahead) - bool(did)
    if len(results) > room:
        results[room - 1 :] = [f"and {count(len(results) - room + 1, 'more job')}"]
    latest = [f"Did: {text}" for text in did[-(AGENT_LINES - 1 - len(ahead) - len(results)) :]]
    return [
        f"{agent['name']}: {', '.join(done)}",
        *(f"  {one_line(line)}" for line in (*latest, *results, *ahead)),
    ]


def _job_results(listed: list[schema.Job], since: datetime) -> Iterator[str]:
    for job in sorted(listed, key=lambda job: job["outcome"] not in _WENT_WRONG):
        is_recent = job["last_at"] and datetime.fromisoformat(job["last_at"]) >= since
        if job["outcome"] in _WENT_WRONG or (is_recent and job["outcome"] not in (None, "not-needed")):
            yield f"Job {job['name']} {jobs.ending(job, 300)}"


def _cut(line: str, width: int) -> str:
    line = printable(line)
    return line if wcwidth.width(line) <= width else wcwidth.clip(line, 0, width - 1) + "…"
