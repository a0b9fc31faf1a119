"""The digest as data: what waits on the owner, and what each agent did, will do next and cost."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypedDict, TypeVar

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
from shiftlog.masking.masker import mask
from shiftlog.report import audit, committed, schema, usage, written
from shiftlog.report.status import incident_json
from shiftlog.times import local_time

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
    usage: schema.Usage
    missing: list[str]  # what could not be read


class Digest(TypedDict):
    since: str | None
    at: str | None
    waiting: list[schema.Incident]
    cleared: list[schema.Incident]
    agents: list[AgentsDay]
    restarts: dict[str, int]


class _Work(NamedTuple):
    entries: list[written.Written]
    commits: list[Commit]
    own: set[str]  # of those
    missing: list[str]


def gather(config: Config, journal: Journal, status: schema.Status, since: float, now: float) -> Digest:
    tz, spent = config.zone, defaultdict(list)
    for name, row in journal.usage.since(since):
        spent[name].append(row)
    listed = [agent for agent in status["agents"] if agent["name"] in config.agents]
    done = {
        agent["name"]: _work_of(config, settings.as_running(config, journal, agent["name"]), since, now)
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
            next=_next_step(journal, agent["name"]),
            asked=_asked_in_a_reply(journal, agent["name"], since),
            jobs=agent.get("jobs", []),
            usage=usage.total(spent[agent["name"]], config.prices),
            missing=one.missing,
        )
        for agent, one in zip(listed, done.values(), strict=True)
    ]
    over = [item for item in journal.incidents.closed_since(since) if item.kind is not IncidentKind.DIGEST]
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
        restarts=audit.summary(journal.handovers(None, since)) | {"missed": len(journal.missed(None, since))},
    )


def _work_of(config: Config, agent: Agent, since: float, now: float) -> _Work:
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
    own = OwnWork(agent, events)
    return _Work(entries, commits, {commit.sha for commit in commits if own.made(commit)}, missing)


def _next_step(journal: Journal, name: str) -> str | None:
    """The agent's next step: what follows "Next:" in its latest receipt, or else the whole receipt."""
    receipts = [row.handover.found for row in journal.latest_handovers(name, 3) if row.handover.found]
    if not receipts:
        return None
    step = re.search(r"(?i)\bnext(?: steps?)?\s*:\s*(.+)", receipts[-1])
    return step[1] if step else receipts[-1]


def _asked_in_a_reply(journal: Journal, name: str, since: float) -> str | None:
    stored = journal.shifts.progress(name)
    question = codec.load(Progress, stored).conversation.question if stored else None
    return question.text if question and question.at >= since else None
