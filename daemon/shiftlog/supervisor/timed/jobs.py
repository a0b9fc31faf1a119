"""Puts each job's slot in its agent's inbox, once. All of this blocks."""

from shiftlog import bundled
from shiftlog.config.jobs import Job
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launcher import Launcher
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.jobs import JobResult
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.report import layout
from shiftlog.supervisor.timed.slot_tracker import DueSlots
from shiftlog.system import programs
from shiftlog.times import durations

ONLY_IF_LIMIT = 60.0
_NOT_RUN = (126, 127)  # from a shell or `env`, these mean that the program could not be started


def serve(config: Config, journal: Journal, agent: Agent, job: Job, due: DueSlots, now: float) -> None:
    """Deal with a job whose slot has come. Slots that have piled up become the latest."""
    slot = due.slots[-1]
    try:
        result, why = JobResult.WAITING if _is_wanted(config, agent, job) else JobResult.SKIPPED, ""
    except (OSError, ShiftlogError) as error:
        result, why = JobResult.FAILED, cause(error).rstrip(".")
    with journal.db.transaction():
        if not due.claim():
            return
        if result is JobResult.WAITING:
            _withdraw(journal, agent.name, job.name, now)
            text = bundled.message("job", name=job.name, at=layout.minute(slot, config.zone), say=job.say)
            sender, expires_at = Sender(Speaker.JOB, job.name), job.expires and slot + job.expires
            journal.inbox.add(
                agent.name, MessageKind.JOB, sender, now, text=text, expires_at=expires_at, topic=job.name
            )
        elif result is JobResult.FAILED:
            text = f'The job "{job.name}" was not given, since its `only_if` could not be run: {why}.'
            journal.incidents.open(agent.name, IncidentKind.JOB_MISSED, text, now, topic=job.name)
        elif journal.jobs.result(agent.name, job.name) == JobResult.FAILED:
            journal.incidents.close(agent.name, IncidentKind.JOB_MISSED, None, now, job.name)
        journal.jobs.save(agent.name, job.name, result)


def forget_unlisted(config: Config, journal: Journal, now: float) -> None:
    """Drop all that is left of the jobs that the config no longer has."""
    listed = {(agent.name, job.name) for agent in config.agents.values() for job in agent.jobs}
    for name, job_name in journal.jobs.results().keys() - listed:
        with journal.db.transaction():
            _withdraw(journal, name, job_name, now)
            journal.incidents.close(name, IncidentKind.JOB_MISSED, None, now, job_name)
            journal.jobs.forget(name, job_name)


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
