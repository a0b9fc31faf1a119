"""Could a new chat start? Asked before the old one is disturbed."""

import os
from pathlib import Path

from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launch import Plan
from shiftlog.notes import file


def problem(config: Config, agent: Agent) -> str | None:
    try:
        plan = Plan(config, agent, 0)
        plan.check_interpreter()
        plan.instructions()
        check_notes(agent.notes)
        plan.check_login()
    except (OSError, ShiftlogError) as error:
        return cause(error)
    return None


def check_notes(notes: Path) -> None:
    target = Path(os.path.realpath(notes))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file.read(notes)
    except OSError as error:
        raise ShiftlogError(f"the notes cannot be read. {cause(error)}.") from None
    for path in (target, target.parent):  # a receipt replaces the file, so its folder counts too
        if path.exists() and not os.access(path, os.W_OK):
            raise ShiftlogError(f"the notes cannot be written. {path} is read-only.")
