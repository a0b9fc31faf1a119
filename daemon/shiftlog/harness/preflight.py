"""Could a new chat start? Asked before the old one is disturbed."""

import os
import shutil
from pathlib import Path

from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launcher import Launcher
from shiftlog.notes import file

ROOM_NEEDED = 1_000_000


def problem(config: Config, agent: Agent) -> str | None:
    try:
        launcher = Launcher(config, agent, 0)
        launcher.check_interpreter()
        launcher.instructions()
        launcher.sandbox_folders()
        check_notes(agent.notes)
        check_room(config, agent)
        if agent.check_login and launcher.is_logged_in() is False:
            name = Path(launcher.command[0]).name
            return f"{name} is logged out. Run `{name}` and log in, or set check_login = false."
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


def check_folder(cwd: Path) -> None:
    os.scandir(cwd).close()
    if not os.access(cwd, os.W_OK):
        raise ShiftlogError(f"{cwd} is read-only.")


def check_room(config: Config, agent: Agent) -> None:
    """A receipt needs room for a second copy of the notes."""
    notes = agent.notes.stat().st_size if agent.notes.exists() else 0
    for folder, needed in ((config.home.root, ROOM_NEEDED), (agent.notes.parent, ROOM_NEEDED + notes)):
        if shutil.disk_usage(folder).free < needed:
            raise ShiftlogError(f"the disk that holds {folder} is full.")
