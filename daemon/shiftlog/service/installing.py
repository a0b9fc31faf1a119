"""Installing, restarting and removing the service."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil

from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON, Home
from shiftlog.service import managers, units, variables
from shiftlog.service.system import System
from shiftlog.system import locks


def text_of(kind: str | None, home: Home, system: System) -> str:
    """The service file that `install` would write, for "launchd", "systemd" or else this system."""
    return managers.for_system(home, system, kind).render(units.environment(home, os.environ))


def install(home: Home, system: System) -> list[str]:
    """Install and start the service. Returns the lines to show the person."""
    load(home)
    manager = managers.for_system(home, system)
    if (pid := locks.claimant(home.daemon_lock)) is not None and not manager.is_loaded():
        raise ShiftlogError(
            f"a daemon is already running by hand (pid {pid}). End it first; the chats will live on."
        )
    home.make()
    env, carried = units.environment(home, os.environ), variables.save(home, os.environ)
    manager.install(env)
    messages = [f"Installed and started {manager.file}", *carried]
    if isinstance(manager, managers.Systemd) and not manager.lingers():
        messages.append(
            f"So that it starts at boot and outlives your logout, run: loginctl enable-linger {system.user}"
        )
    return [*messages, "Now check it: shiftlog doctor"]


def restart(home: Home, system: System) -> list[str]:
    """Restart the daemon, however it was started, on this installation's code. No chat is touched."""
    if not (pid := locks.claimant(home.daemon_lock)):
        return ["No daemon is running."]
    manager = managers.for_system(home, system)
    if manager.file.exists() and manager.is_loaded():
        manager.install(units.environment(home, os.environ))
        return ["Restarted the daemon. The chats ran on."]
    load(home)  # a daemon that could not start again must not be ended
    try:
        old = psutil.Process(pid)
        env = old.environ() | {"SHIFTLOG_HOME": str(home.root)}
        old.terminate()
    except psutil.Error:
        raise ShiftlogError(
            f"the daemon (pid {pid}) could not be ended. End it, and run `shiftlog run`."
        ) from None
    _wait(lambda: locks.claimant(home.daemon_lock) != pid, f"the daemon (pid {pid}) has not ended")
    quiet = subprocess.DEVNULL
    command = [*PYTHON, "-m", "shiftlog", "run", "--quiet"]
    subprocess.Popen(
        command, cwd="/", env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
    _wait(partial(_answers, home), "the new daemon does not answer")
    pid = locks.claimant(home.daemon_lock)
    return [f"Restarted the daemon, now in the background (pid {pid}). The chats ran on."]


def _answers(home: Home) -> bool:
    with suppress(ShiftlogError):
        return bool(client.status(home, None))
    return False


def _wait(condition: Callable[[], bool], failure: str) -> None:
    deadline = time.monotonic() + managers.ANSWER_WAIT
    while not condition():
        if time.monotonic() > deadline:
            raise ShiftlogError(f"{failure}. See `shiftlog logs`. The chats live on.")
        time.sleep(0.1)


def living_chats(home: Home) -> list[str]:
    """The names of the agents whose holders are running."""
    lock_files = sorted((home.state / "agents").glob("*/holder.lock"))
    return [lock.parent.name for lock in lock_files if locks.claimant(lock) is not None]


def installed(home: Home, system: System) -> managers.Systemd | managers.Launchd:
    """The manager of this home's service. It is an error if none is installed."""
    manager = managers.for_system(home, system)
    if not manager.file.exists():
        pid = locks.claimant(home.daemon_lock)
        advice = f". The daemon runs without one: `kill {pid}` ends it, and no chat." if pid else ""
        raise ShiftlogError(f"no service is installed: there is no {manager.file}{advice}")
    return manager
