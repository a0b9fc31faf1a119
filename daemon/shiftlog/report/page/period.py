"""What happened to each agent in the period that the page covers."""

from dataclasses import dataclass, field

from shiftlog.catchup.repository import Commit
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.report import committed, schema, written
from shiftlog.shift.model import Reason

MARK_LIMIT = 2000  # entries on one timeline
KEPT_TEXTS = ("request", "seed", "screen")


@dataclass
class Period:
    name: str
    state: str
    handovers: list[HandoverRow]
    shifts: list[tuple[float, float]] = field(default_factory=list)
    entries: list[written.Written] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    missed: list[float] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read(
    config: Config, journal: Journal, status: schema.Agent, since: float, until: float, now: float
) -> Period:
    agent = config.agents[status["name"]]
    from_then = journal.handovers(agent.name, since)
    period = Period(
        agent.name,
        status["state"],
        [row for row in from_then if row.handover.begun_at < until],
        missed=[slot for _, slot, _ in journal.missed(agent.name, since) if slot < until],
    )
    began = None
    for _, handover, _ in journal.latest_handovers(agent.name, len(from_then) + 1):
        if began is not None and handover.reason is not Reason.FIRST:
            period.shifts.append((began, handover.stopped_at or now))
        began = handover.started_at
    if began is not None:
        period.shifts.append((began, now))
    period.shifts = [(start, min(end, until)) for start, end in period.shifts if start < until]
    try:
        entries = written.entries(agent.notes, config.zone, since, now)
        period.entries = [entry for entry in entries if entry.at < until][-MARK_LIMIT:]
    except (OSError, ShiftlogError) as error:
        period.unread.append(f"The notes could not be read: {cause(error)}")
    try:
        period.commits = [commit for commit in committed.commits(agent, since) if commit.at < until]
    except ShiftlogError as error:
        period.unread.append(f"The commits could not be read: {cause(error)}")
    return period
