"""Installing and removing the service."""

import os
import re

from shiftlog import locks
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.service import managers, units
from shiftlog.service.system import System


def text_of(kind: str | None, home: Home, system: System) -> str:
    """The service file that `install` would write, for "launchd", "systemd" or else this system."""
    return managers.for_system(home, system, kind).render(units.environment(home, os.environ))


def install(home: Home, system: System) -> list[str]:
    """Install and start the service. Returns the lines to show the person."""
    config, manager = load(home), managers.for_system(home, system)
    if (pid := locks.claimant(home.daemon_lock)) is not None and not manager.is_loaded():
        raise ShiftlogError(
            f"a daemon is already running by hand (pid {pid}). End it first; the chats will live on."
        )
    home.make()
    manager.install(units.environment(home, os.environ))
    messages = [f"Installed and started {manager.file}"]
    if isinstance(manager, managers.Systemd) and not manager.lingers():
        messages.append(
            f"So that it starts at boot and outlives your logout, run: loginctl enable-linger {system.user}"
        )
    api_keys = [
        name
        for name in os.environ
        if re.fullmatch(r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI)\w*_(KEY|TOKEN)", name)
    ]
    if api_keys and any(not agent.env_file for agent in config.agents.values()):
        messages.append(
            f"The service does not get {', '.join(api_keys)}. If a chat needs it, put it in an `env_file`."
        )
    return [*messages, "Now check it: shiftlog doctor"]


def living_chats(home: Home) -> list[str]:
    """The names of the agents whose holders are running."""
    lock_files = sorted((home.state / "agents").glob("*/holder.lock"))
    return [lock.parent.name for lock in lock_files if locks.claimant(lock) is not None]


def installed(home: Home, system: System) -> managers.Systemd | managers.Launchd:
    """The manager of this home's service. It is an error if none is installed."""
    manager = managers.for_system(home, system)
    if not manager.file.exists():
        raise ShiftlogError(f"no service is installed: there is no {manager.file}")
    return manager
