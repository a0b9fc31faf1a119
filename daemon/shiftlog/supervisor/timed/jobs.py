"""Puts each job's slot in its agent's inbox, once. All of this blocks.

Passing a slot and queueing its message are one transaction, so a daemon that is killed does both or neither.
"""

import time
from itertools import takewhile
from typing import NamedTuple

from shiftlog import bundled
from shiftlog.config.jobs import Job
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launcher import Launcher
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.jobs import JobResult, JobRow
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.report import layout
from shiftlog.system import programs
from shiftlog.times import durations, slots

REVIEW_EVERY = 20.0  # to try again after a failure, and to notice that the clock was set back
ONLY_IF_LIMIT = 60.0
_REPEATS_AFTER = 2 * 86400  # a clock that is set back repeats no slot, unless by this much
_LOOK_BACK = (3600, 2 * 86400, 400 * 86400)  # the latest slot is sought in these, nearest first
_NOT_RUN = (126, 127)  # from a shell or `env`, these mean that the program could not be started


class PlannedJob(NamedTuple):
    agent: Agent
    job: Job
    row: JobRow


def plan(config: Config, journal: Journal, now: float, *, clock_was_set_back: bool) -> list[PlannedJob]:
    """Bring the journal in step with the config, and return every job."""
    rows, planned = journal.jobs.all(), []
    for agent in config.agents.values():
        for job in agent.jobs:
            row, timetable = rows.pop((agent.name, job.name), JobRow()), f"{config.zone} {job.at}"
            is_due = row.next_slot is not None and row.next_slot <= now
            if row.timetable != timetable or (clock_was_set_back and not is_due):
                row = row._replace(timetable=timetable, next_slot=_next_slot(config, job, row.last_slot, now))
                journal.jobs.plan(agent.name, job.name, timetable, row.next_slot)
            planned.append(PlannedJob(agent, job, row))
    for name, job_name in rows:
        with journal.db.transaction():
            _withdraw(journal, name, job_name, now)
            journal.incidents.close(name, IncidentKind.JOB_MISSED, None, now, job_name)
            journal.jobs.forget(name, job_name)
    return planned


def serve(config: Config, journal: Journal, planned: PlannedJob, now: float) -> None:
    """Deal with a job whose slot has come. Slots that have piled up become the latest."""
    agent, job, row = planned
    assert row.next_slot is not None
    if row.next_slot > now or not _is_current(journal, planned):
        return
    slot = _latest_slot(config, job, row.next_slot, now)
    try:
        result, why = JobResult.WAITING if _is_wanted(config, agent, job) else JobResult.SKIPPED, ""
    except (OSError, ShiftlogError) as error:
        result, why = JobResult.FAILED, cause(error).rstrip(".")
    with journal.db.transaction():
        if not _is_current(journal, planned):
            return
        if result is JobResult.WAITING:
            _withdraw(journal, agent.name, job.name, now)
        journal.jobs.save(
            agent.name, job.name, JobRow(row.timetable, _next_slot(config, job, slot, now), slot, result)
        )
        if result is JobResult.WAITING:
            text = bundled.message("job", name=job.name, at=layout.minute(slot, config.zone), say=job.say)
            expires_at = job.expires and slot + job.expires
            journal.inbox.add(
                agent.name, MessageKind.JOB, now, text=text, expires_at=expires_at, topic=job.name
            )
        elif result is JobResult.FAILED:
            text = f'The job "{job.name}" was not given, since its `only_if` could not be run: {why}.'
            journal.incidents.open(agent.name, IncidentKind.JOB_MISSED, text, time.time(), topic=job.name)
        elif row.last_result == JobResult.FAILED:
            journal.incidents.close(agent.name, IncidentKind.JOB_MISSED, None, now, job.name)


def _is_current(journal: Journal, planned: PlannedJob) -> bool:
    """False once its slot has been served, or the job has been planned anew."""
    row = journal.jobs.all().get((planned.agent.name, planned.job.name), JobRow())
    return (row.timetable, row.next_slot) == (planned.row.timetable, planned.row.next_slot)


def _next_slot(config: Config, job: Job, last: float | None, now: float) -> float | None:
    after = last if last is not None and 0 < last - now < _REPEATS_AFTER else now
    return next(slots.following(job.at, config.zone, after), None)


def _latest_slot(config: Config, job: Job, first: float, now: float) -> float:
    for span in _LOOK_BACK:
        later = slots.following(job.at, config.zone, max(first, now - span))
        if latest := max(takewhile(lambda slot: slot <= now, later), default=None):
            return latest
    return first


def _is_wanted(config: Config, agent: Agent, job: Job) -> bool:
    if job.only_if is None:
        return True
    env = Launcher(config, agent, 0).side_env
    finished = programs.run(job.only_if, ONLY_IF_LIMIT, cwd=agent.cwd, env=env, limit=None)
    if finished.timed_out:
        raise ShiftlogError(f"it took more than {durations.spell(ONLY_IF_LIMIT)}")
    if finished.code in _NOT_RUN or finished.code < 0:
        raise ShiftlogError("it was killed" if finished.code < 0 else f"it exited with code {finished.code}")
    return finished.code == 0


def _withdraw(journal: Journal, agent: str, job_name: str, now: float) -> None:
    """Take out an earlier slot that still waits."""
    shift = journal.agent(agent).state.shift
    for message in journal.inbox.messages(agent, shift):
        if message.kind is MessageKind.JOB and message.topic == job_name:
            journal.inbox.withdraw(message.id or 0, shift, now)
