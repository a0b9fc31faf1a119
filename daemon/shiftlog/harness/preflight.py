"""Checks that a new chat could start, before the old one is disturbed."""

import os
import shutil
import tempfile
from pathlib import Path

from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home
from shiftlog.notes import days, file
from shiftlog.terminal import client

ROOM_NEEDED = 1_000_000


def problem(config: Config, agent: Agent) -> str | None:
    """Why no new chat could start, or None if one could."""
    try:
        launcher = Launcher(config, agent, 0)
        check_launch(launcher)
        check_room(config, agent)
        _check_home(config.home, agent.name)
        client.rehearse()
        if agent.check_login and launcher.is_logged_in() is False:
            name = Path(launcher.command[0]).name
            return f"{name} is logged out. Run `{name}` and log in, or set check_login = false."
    except (OSError, ShiftlogError) as error:
        return cause(error)
    return None


def check_launch(launcher: Launcher) -> None:
    """The quick checks, which each launch makes too."""
    launcher.check_interpreter()
    launcher.instructions()
    launcher.sandbox_folders()
    launcher.check_own_settings()
    launcher.profile.message("standing")  # shiftlog's own files go when it is uninstalled
    check_notes(launcher.home, launcher.agent)


def _check_home(home: Home, agent: str) -> None:
    """Make a file wherever a launch does. Permissions, quotas and a lack of inodes show no other way."""
    for folder in (home.private(agent), home.bin):
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=folder, prefix=".check-", buffering=0) as trial:
                trial.write(b"\n")
        except OSError as error:
            raise ShiftlogError(f"no file can be made in {folder}: {error.strerror}.") from None


def check_notes(home: Home, agent: Agent) -> None:
    folder = days.folder_of(agent.notes)
    try:
        make_notes_folder(home, agent)
        latest = days.every_file(agent.notes)[-days.RECENT :]
        for path in latest:
            file.read(path)
    except OSError as error:
        raise ShiftlogError(f"the notes cannot be read. {cause(error)}.") from None
    for path in (
        *map(Path.resolve, latest[-1:]),
        folder,
    ):  # a receipt replaces the file, so its folder counts too
        if path.exists() and not os.access(path, os.W_OK):
            raise ShiftlogError(f"the notes cannot be written. {path} is read-only.")


def make_notes_folder(home: Home, agent: Agent) -> None:
    """Make the notes' folder, if the notes have never been there.

    One that has gone was removed on purpose.
    """
    if not home.snapshots(agent.name, agent.notes).exists():
        days.folder_of(agent.notes).mkdir(parents=True, exist_ok=True)


def check_folder(cwd: Path) -> None:
    os.scandir(cwd).close()
    if not os.access(cwd, os.W_OK):
        raise ShiftlogError(f"{cwd} is read-only.")


def check_room(config: Config, agent: Agent) -> None:
    """Raise if a disk is too full. A receipt needs room for a second copy of the notes."""
    notes = agent.notes.stat().st_size if agent.notes.exists() else 0
    for folder, needed in ((config.home.root, ROOM_NEEDED), (agent.notes.parent, ROOM_NEEDED + notes)):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if shutil.disk_usage(nearest).free < needed:
            raise ShiftlogError(f"the disk that holds {folder} is full.")
