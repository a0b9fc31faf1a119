"""Puts each job's slot in its agent's inbox, once. All of this blocks."""

import re

from shiftlog import bundled
from shiftlog.config.jobs import Job
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launcher import Launcher
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.jobs import JobResult, LastSlot
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages.message import MessageKind, TurnResult
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.report import layout
from shiftlog.supervisor.timed.slot_tracker import DueSlots
from shiftlog.system import programs
from shiftlog.text.formatting import ends, one_line
from shiftlog.times import durations

ONLY_IF_LIMIT = 60.0
_UNDER_WAY = (JobResult.WAITING, TurnResult.RUNNING, TurnResult.REFUSED)
_COMPLAINT_LIMIT = 600  # characters of its standard error
# Python, Node and Ruby exit 1 after an error too, and only what they print tells that from a no.
_TRACE = re.compile(r"(?m)^Traceback \(most recent|^\s+at .*:\d+:\d+\)?$|^\S+:\d+:in [`']|^\w*Error: ")


def serve(config: Config, journal: Journal, agent: Agent, job: Job, due: DueSlots, now: float) -> None:
    """Deal with a job whose slot has come. Slots that have piled up become the latest."""
    slot, why = due.slots[-1], None
    try:
        result = JobResult.WAITING if _is_wanted(config, agent, job) else JobResult.SKIPPED
    except (OSError, ShiftlogError) as error:
        result, why = JobResult.FAILED, cause(error).rstrip(".")
    with journal.db.transaction():
        if not due.claim():
            return
        if result is JobResult.WAITING:
            give(config, journal, agent.name, job, slot, now)
            return
        last = journal.jobs.get(agent.name, job.name)
        if result is JobResult.FAILED:
            text = f'The job "{job.name}" was not given, since its `only_if` went wrong: {why}.'
            journal.incidents.open(agent.name, IncidentKind.JOB_MISSED, text, now, topic=job.name)
        elif last.result == JobResult.FAILED:
            journal.incidents.close(agent.name, IncidentKind.JOB_MISSED, None, now, job.name)
        if last.result not in _UNDER_WAY:  # or an earlier slot's work is still to be heard of
            journal.jobs.save(agent.name, job.name, LastSlot(result, why), notify=job.notify)


def give(config: Config, journal: Journal, agent: str, job: Job, slot: float, now: float) -> int:
    """Queue a job in place of any slot of it that still waits, and return the message's id."""
    _withdraw(journal, agent, journal.jobs.get(agent, job.name), now)
    text = bundled.message("job", name=job.name, at=layout.minute(slot, config.zone), say=job.say)
    sender, expires_at = Sender(Speaker.JOB, job.name), job.expires and slot + job.expires
    number = journal.inbox.add(
        agent, MessageKind.JOB, sender, now, text=text, expires_at=expires_at, topic=job.name
    )
    journal.jobs.save(agent, job.name, LastSlot(JobResult.WAITING, None, number), notify=job.notify)
    return number


def forget_unlisted(config: Config, journal: Journal, now: float) -> None:
    """Drop all that is left of the jobs that the config no longer has."""
    listed = {(agent.name, job.name) for agent in config.agents.values() for job in agent.jobs}
    for name, job_name in journal.jobs.all().keys() - listed:
        with journal.db.transaction():
            _withdraw(journal, name, journal.jobs.get(name, job_name), now)
            journal.incidents.close(name, IncidentKind.JOB_MISSED, None, now, job_name)
            journal.jobs.forget(name, job_name)


def _is_wanted(config: Config, agent: Agent, job: Job) -> bool:
    if job.only_if is None:
        return True
    env = Launcher(config, agent, 0).side_env
    finished = programs.run(job.only_if, ONLY_IF_LIMIT, cwd=agent.cwd, env=env)
    if finished.timed_out:
        raise ShiftlogError(f"it took more than {durations.spell(ONLY_IF_LIMIT)}")
    complaint = mask(finished.stderr.decode("utf-8", "replace")).strip()
    if finished.code == 0 or (finished.code == 1 and not _TRACE.search(complaint)):
        return finished.code == 0
    how = "it was killed" if finished.code < 0 else f"it exited with code {finished.code}"
    raise ShiftlogError(f"{how}, saying: {one_line(ends(complaint, _COMPLAINT_LIMIT))}" if complaint else how)


def _withdraw(journal: Journal, agent: str, last: LastSlot, now: float) -> None:
    """Take out an earlier slot that still waits."""
    if last.message:
        journal.inbox.withdraw(last.message, journal.agent(agent).state.shift, now)
