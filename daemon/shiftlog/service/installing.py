"""Installing and removing the service."""

import os
import re
from dataclasses import replace

from shiftlog import locks
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.service import managers, units
from shiftlog.service.system import System


def text_of(kind: str | None, home: Home, system: System) -> str:
    if kind:
        system = replace(system, platform="darwin" if kind == "launchd" else "linux")
    return managers.for_system(home, system).render(units.environment(home, os.environ))


def install(home: Home, system: System) -> list[str]:
    """Returns what to tell the person."""
    config, manager = load(home), managers.for_system(home, system)
    if (pid := locks.claimant(home.daemon_lock)) is not None and not manager.is_loaded():
        raise ShiftlogError(
            f"a daemon is already running by hand (pid {pid}). End it first; the chats will live on."
        )
    home.make()
    manager.install(units.environment(home, os.environ))
    said = [f"Installed and started {manager.file}"]
    if isinstance(manager, managers.Systemd) and not manager.lingers():
        said.append(
            f"So that it starts at boot and outlives your logout, run: loginctl enable-linger {system.user}"
        )
    keys = [
        name
        for name in os.environ
        if re.fullmatch(r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI)\w*_(KEY|TOKEN)", name)
    ]
    if keys and any(not agent.env_file for agent in config.agents.values()):
        said.append(
            f"The service does not get {', '.join(keys)}. If a chat needs it, put it in an `env_file`."
        )
    return [*said, "Now check it: shiftlog doctor"]


def living_chats(home: Home) -> list[str]:
    held = sorted((home.state / "agents").glob("*/holder.lock"))
    return [lock.parent.name for lock in held if locks.claimant(lock) is not None]


def installed(home: Home, system: System) -> managers.Systemd | managers.Launchd:
    manager = managers.for_system(home, system)
    if not manager.file.exists():
        raise ShiftlogError(f"no service is installed: there is no {manager.file}")
    return manager
