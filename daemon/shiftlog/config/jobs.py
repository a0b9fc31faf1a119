"""The items of `jobs`."""

import re
from dataclasses import dataclass
from typing import Any

from shiftlog.config import values
from shiftlog.config.keys import REQUIRED, key, read_item
from shiftlog.times import timetable

JOB_LIMIT = 100  # for one agent
SAY_LIMIT = 20_000  # characters


@dataclass(frozen=True)
class Job:
    """A message that an agent gets on a timetable."""

    name: str = key(values.word, REQUIRED, "What `status`, `schedule` and the digest call it.")
    at: tuple[timetable.Rule, ...] = key(timetable.read, REQUIRED, "When, written as for `restart_at`.")
    say: str = key(values.word, REQUIRED, "What the chat is told.")
    only_if: tuple[str, ...] | None = key(
        values.command,
        None,
        "A command, run in the agent's folder. If it exits 1 the slot passes, and costs no tokens.",
        secret=True,
    )
    expires: float | None = key(
        values.or_off(values.timeout), "off", "A slot that no chat has taken after this long is an incident."
    )
    notify: bool = key(values.flag, False, "Send you its reply, as an alert.")


def read(value: Any) -> tuple[Job, ...]:
    jobs: tuple[Job, ...] = values.listed(lambda item: read_item(Job, item))(value)
    if len(jobs) > JOB_LIMIT:
        raise ValueError(f"an agent can have at most {JOB_LIMIT} jobs.")
    names = [job.name for job in jobs]
    for job in jobs:
        if not re.fullmatch(r"\w[\w .-]{0,59}", job.name):
            raise ValueError('name: it takes up to 60 letters, digits, spaces, "-", "_" or ".".')
        if names.count(job.name) > 1:
            raise ValueError(f'two jobs are called "{job.name}". Each needs its own name.')
        if len(job.say) > SAY_LIMIT:
            raise ValueError(f"say: the limit is {SAY_LIMIT:,} characters. Name a file for the chat to read.")
    return jobs
