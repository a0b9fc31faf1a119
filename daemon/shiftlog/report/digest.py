"""The digest as data: what waits on the owner, and what each agent did, will do next and cost."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from math import inf
from typing import NamedTuple, TypedDict, TypeVar

from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.items import Item, Kind
from shiftlog.catchup.own_work import OwnWork
from shiftlog.catchup.parts import Part, PartFailedError
from shiftlog.catchup.repository import Commit
from shiftlog.config.schema import Agent, Config
from shiftlog.harness import settings
from shiftlog.history import folder
from shiftlog.history.store import Progress
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import codec
from shiftlog.journal.store import Journal
from shiftlog.journal.usage import Spent
from shiftlog.masking.masker import mask
from shiftlog.report import audit, committed, schema, usage, written
from shiftlog.report.status import incident_json
from shiftlog.times import local_time

OVERDUE_AFTER = 86400
T = TypeVar("T")


class Entry(TypedDict):
    at: str | None
    text: str
    recovered: bool


class CommitMade(TypedDict):
    sha: str
    at: str | None
    author: str
    subject: str
    own: bool  # its history, or the author's name, shows that this agent made it


class AgentsDay(TypedDict):
    name: str
    entries: list[Entry]
    commits: list[CommitMade]
    next: str | None
    asked: str | None  # in a reply, which no alert tells of
    jobs: list[schema.Job]
    todos: list[dict[str, object]]  # that are open and have a time, soonest first
    overdue: list[dict[str, object]]  # by a day or more
    usage: schema.Usage
    missing: list[str]  # what could not be read


class Digest(TypedDict):
    since: str | None
    at: str | None
    waiting: list[schema.Incident]
    cleared: list[schema.Incident]
    agents: list[AgentsDay]
    orders: list[dict[str, object]]  # that were given or have ended
    restarts: dict[str, int]
    usage: schema.Usage


class _Work(NamedTuple):
    entries: list[written.Written]
    commits: list[Commit]
    own: set[str]  # of those
    missing: list[str]
    items: list[Item]


def gather(
    config: Config, journal: Journal, status: schema.Status, since: float, now: float, until: float = inf
) -> Digest:
    """The digest of the agents in `status`. What waits is always as of `now`."""
    tz, spent = config.zone, defaultdict[str, list[Spent]](list)
    for name, row in journal.usage.since(since):
        spent[name] += [row] if row.at < until else []
    listed = [agent for agent in status["agents"] if agent["name"] in config.agents]
    done = {
        agent["name"]: _work_of(
            config, settings.as_running(config, journal, agent["name"]), since, now, until
        )
        for agent in listed
    }
    claimed = {sha for one in done.values() for sha in one.own}
    agents = [
        AgentsDay(
            name=agent["name"],
            entries=[
                Entry(at=local_time.iso(at, tz), text=text, recovered=recovered)
                for at, text, recovered in one.entries
            ],
            commits=[
                CommitMade(
                    sha=sha,
                    at=local_time.iso(at, tz),
                    author=author,
                    subject=mask(subject),
                    own=sha in one.own,
                )
                for sha, at, author, subject, _ in one.commits
                if sha in one.own or sha not in claimed
            ],
            next=_next_step(journal, agent["name"], one.entries),
            todos=[item.as_json(tz) for item in _todos(one.items)],
            overdue=[
                item.as_json(tz) for item in _todos(one.items) if (item.due or now) < now - OVERDUE_AFTER
            ],
            asked=_asked_in_a_reply(journal, agent["name"], since),
            jobs=agent.get("jobs", []),
            usage=usage.total(spent[agent["name"]], config.prices),
            missing=one.missing,
        )
        for agent, one in zip(listed, done.values(), strict=True)
    ]
    closed = journal.incidents.closed_since(since)
    names = [agent["name"] for agent in listed]
    only = names[0] if len(names) < len(config.agents) and names else None
    over = [
        item
        for item in closed
        if item.kind not in (IncidentKind.DIGEST, IncidentKind.JOB_DONE)
        and item.since < until
        and only in (None, item.agent)
    ]
    orders = {
        item.id: item.as_json(tz)
        for one in done.values()
        for item in one.items
        if item.kind is Kind.ORDER and any(since <= (at or 0.0) < until for at in (item.since, item.ended_at))
    }
    handovers = [
        row for row in journal.handovers(None, since) if row.agent in names and row.handover.begun_at < until
    ]
    return Digest(
        since=local_time.iso(since, tz),
        at=local_time.iso(now, tz),
        waiting=sorted(
            status["incidents"], key=lambda item: (item["severity"] != "urgent", item["kind"] != "question")
        ),
        cleared=[
            incident_json(item, tz) | {"message": item.text.partition("\n")[0], "needs_a_person": False}
            for item in over
        ],
        agents=agents,
        orders=list(orders.values()),
        restarts=audit.summary(handovers)
        | {"missed": sum(name in names and at < until for name, at, _ in journal.missed(None, since))},
        usage=usage.total([row for name in names for row in spent[name]], config.prices),
    )


def _work_of(config: Config, agent: Agent, since: float, now: float, until: float) -> _Work:
    """An agent's entries and commits. A source that fails is named, so it does not look like no work."""
    missing = []

    def read(what: str, source: Callable[[], list[T]]) -> list[T]:
        try:
            return Part(source, agent.catch_up_timeout).result()
        except PartFailedError as error:
            missing.append(f"Its {what} could not be read: {error}.")
            return []

    entries = read("notes", partial(written.entries, agent.notes, config.zone, since, now))
    commits = read("commits", partial(committed.commits, agent, since))
    events = read("history", partial(folder.since, config.home.history(agent.name), since)) if commits else []
    items = read("agenda", partial(Agenda(config.home, agent.name, agent.notes, config.zone).items, now))
    entries, commits = [one for one in entries if one.at < until], [one for one in commits if one.at < until]
    own = OwnWork(agent, events)
    return _Work(entries, commits, {commit.sha for commit in commits if own.made(commit)}, missing, items)


def _todos(items: list[Item]) -> list[Item]:
    return sorted((item for item in items if item.is_open and item.due), key=lambda item: item.due or 0.0)


def _next_step(journal: Journal, name: str, entries: list[written.Written]) -> str | None:
    """What follows "Next:" in the newest entry or receipt that has it; or else the last receipt."""
    rows = [row.handover for row in journal.latest_handovers(name, 3)]
    receipts = [(row.receipt_at or 0.0, row.found) for row in rows if row.found]
    for _, text in sorted([*receipts, *((entry.at + 1, entry.text) for entry in entries)], reverse=True):
        if step := re.search(
            r"(?i)\bnext(?: steps?)?\W{0,2}:[*_\s]*(.+?)(?:\s+Waiting on:.*)?$", text, re.MULTILINE
        ):
            return step[1]
    return receipts[-1][1] if receipts else None


def _asked_in_a_reply(journal: Journal, name: str, since: float) -> str | None:
    stored = journal.shifts.progress(name)
    question = codec.load(Progress, stored).conversation.question if stored else None
    return question.text if question and question.at >= since else None
