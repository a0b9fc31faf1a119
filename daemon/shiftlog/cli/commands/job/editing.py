"""Finding a job, and changing the config's jobs."""

from typing import Any

from shiftlog.config import edit, load
from shiftlog.config.jobs import Job
from shiftlog.config.schema import Agent, Config
from shiftlog.control import client
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError, did_you_mean
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode


def find(config: Config, name: str, agent: str | None) -> tuple[Agent, Job]:
    agents = [config.agent(agent)] if agent else list(config.agents.values())
    found = [(each, job) for each in agents for job in each.jobs if job.name == name]
    if not found:
        hint = did_you_mean(name, [job.name for each in agents for job in each.jobs])
        raise ShiftlogError(f'there is no job "{name}".{hint} See `shiftlog job list`.')
    if len(found) > 1:
        names = ", ".join(each.name for each, _ in found)
        raise UsageError(f'several agents have a job "{name}": {names}. Add --agent NAME.')
    return found[0]


def change(config: Config, agent: str, name: str, keys: dict[str, Any] | None) -> list[str]:
    """Add or remove a job, and have the daemon reload. Returns a line on why it has not, if so."""
    home = config.home
    with locks.on_folder(home.root):
        changed = edit.with_job(home.config.read_bytes(), agent, name, keys)
        load.parse(decode(changed), home)  # a mistake leaves the file as it was
        files.write(home.config, changed)
    try:
        client.reload(home)
    except DaemonDownError:
        return ["The daemon is not running. Start it: shiftlog service install"]
    return []
