"""What happened to each agent in the period that the page covers."""

from contextlib import suppress
from dataclasses import dataclass, field

from shiftlog.catchup import gather
from shiftlog.catchup.repository import Commit, Repository
from shiftlog.config.schema import Agent, Config
from shiftlog.control import api
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.notes import archive, days, file, reader
from shiftlog.shift.model import Reason
from shiftlog.text import one_line

MARK_LIMIT = 2000  # entries, and commits, on one timeline
KEPT_TEXTS = ("request", "seed", "screen")


@dataclass
class Period:
    name: str
    state: str
    handovers: list[HandoverRow]
    shifts: list[tuple[float, float]] = field(default_factory=list)
    entries: list[tuple[float, str]] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    missed: list[float] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read(config: Config, journal: Journal, status: api.Agent, since: float, now: float) -> Period:
    agent = config.agents[status["name"]]
    inside = journal.handovers(agent.name, since)
    period = Period(
        agent.name, status["state"], inside, missed=[slot for _, slot, _ in journal.missed(agent.name, since)]
    )
    began = None
    for _, handover, _ in journal.latest_handovers(agent.name, len(inside) + 1):
        if began is not None and handover.reason is not Reason.FIRST:
            period.shifts.append((began, handover.stopped_at or now))
        began = handover.started_at
    if began is not None:
        period.shifts.append((began, now))
    try:
        period.entries = _entries(config, agent, since, now)[-MARK_LIMIT:]
    except (OSError, ShiftlogError) as error:
        period.unread.append(f"The notes could not be read: {cause(error)}")
    for folder, tips in gather.read_tips(agent).items():
        with suppress(ShiftlogError):
            repository = Repository(agent.cwd / folder)
            period.commits += repository.describe(repository.dated_from(tips, since)[:MARK_LIMIT])
    return period


def _entries(config: Config, agent: Agent, since: float, now: float) -> list[tuple[float, str]]:
    marks = []
    for path in (*days.every_file(agent.notes), *archive.months(agent.notes)):
        content = file.read(path)
        if (content.modified_at or 0) >= since:
            entries = reader.parse(
                content.text, config.zone, content.modified_at or now, days.label_of_any(path)
            ).entries
            marks += [(entry.at, one_line(entry.text, 100)) for entry in entries if since <= entry.at <= now]
    return sorted(marks)
