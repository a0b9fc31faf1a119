"""The digest in full. `digest --full` and the report lay out the same parts."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from shiftlog.report import audit_text, jobs, layout, schema, short_digest, status_text, usage_text
from shiftlog.report.digest import AgentsDay, Digest
from shiftlog.text.formatting import count, one_line

COMMITS_SHOWN = 20  # for each agent


class Item(NamedTuple):
    label: str
    text: str


class Part(NamedTuple):
    title: str
    items: list[Item]


def parts(digest: Digest) -> list[Part]:
    """The digest's titled parts. The first is what waits on the owner, and the last is the restarts."""
    needs = [Item("!", status_text.headline(item)) for item in digest["waiting"] if item["needs_a_person"]]
    needs += [
        Item("!", f"{agent['name']}: {text}") for agent in digest["agents"] for text in agent["missing"]
    ]
    others = [
        Item("-", status_text.headline(item)) for item in digest["waiting"] if not item["needs_a_person"]
    ]
    today = datetime.fromisoformat(digest["at"] or "")
    orders = [Item("-", short_digest.order_in_words(order)) for order in digest["orders"]]
    return [
        Part("Needs a person" if needs else "Nothing needs a person.", needs + others),
        *(Part(agent["name"], _day(agent, today)) for agent in digest["agents"]),
        *([Part("Orders", orders)] if orders else []),
        *([Part("Over and done with", _cleared(digest["cleared"], today))] if digest["cleared"] else []),
        Part(" ".join(audit_text.sentences(digest["restarts"], digest["restarts"]["missed"])), []),
    ]


def for_a_terminal(digest: Digest) -> list[str]:
    lines = []
    for title, items in parts(digest):
        lines += ["", *layout.paragraph(title)]
        for label, text in items:
            first, _, rest = text.strip().partition("\n")
            lines += layout.paragraph(
                first, f"{label} " if len(label) == 1 else f"  {label} ", None if len(label) == 1 else "    "
            )
            lines += layout.block(rest, "    ") if rest else []
    return lines[1:]


def _day(agent: AgentsDay, today: datetime) -> list[Item]:
    items = [Item(_when(entry["at"], today), entry["text"]) for entry in agent["entries"]]
    commits = agent["commits"]
    if not (items or commits or agent["missing"]):
        items.append(Item("Did:", "no entries, and no commits."))
    if (older := len(commits) - COMMITS_SHOWN) > 0:
        items.append(Item("Commits:", f"{count(older, 'older one')}, and then these."))
    for commit in commits[-COMMITS_SHOWN:]:
        author = "" if commit["own"] else f" (by {one_line(commit['author'], 60)})"
        items.append(Item("Commit", f"{commit['sha'][:7]} {one_line(commit['subject'], 200)}{author}"))
    items += [Item("Job", jobs.in_words(job, 2000)) for job in agent["jobs"]]
    items += [Item("Its last reply asks:", one_line(agent["asked"], 600))] if agent["asked"] else []
    items += [
        Item("Overdue:" if todo in agent["overdue"] else "Todo:", str(todo["text"]))
        for todo in agent["todos"]
    ]
    items += [Item("Next:", agent["next"])] if agent["next"] else []
    return [*items, Item("Cost:", f"{usage_text.in_words(agent['usage'])}.")]


def _cleared(incidents: list[schema.Incident], today: datetime) -> list[Item]:
    """Items for the incidents that have cleared. Those with the same headline share one."""
    times = Counter(map(status_text.headline, incidents))
    latest = {status_text.headline(item): item for item in incidents}
    return [
        Item(
            _when(item["since"], today),
            one_line(text, 300)
            + (" (a question)" if item["kind"] == "question" else "")
            + f" ({times[text]} times)" * (times[text] > 1),
        )
        for text, item in latest.items()
    ]


def _when(iso: str | None, today: datetime) -> str:
    at = datetime.fromisoformat(iso or "")
    days_ago = (today.date() - at.date()).days
    return at.strftime("%H:%M" if days_ago == 0 else "%a %H:%M" if days_ago < 7 else "%d %b %H:%M")
