"""A chat's environment. Its values go to the holder through a pipe, and nowhere else."""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from string import Template

from shiftlog.config.schema import Agent, Config
from shiftlog.config.secrets import read_env_file
from shiftlog.harness.profile import Profile
from shiftlog.home import PYTHON, Home
from shiftlog.masking import masker
from shiftlog.platform import host
from shiftlog.system import files
from shiftlog.terminal.sweep import marker

# These describe the daemon's own service or terminal, not the chat's.
_NOT_INHERITED = re.compile(
    r"NOTIFY_SOCKET|WATCHDOG_\w+|LISTEN_(PID|FDS|FDNAMES)|INVOCATION_ID|JOURNAL_STREAM|XPC_SERVICE_NAME"
    r"|TMUX(_PANE)?|STY|TERM_PROGRAM\w*|TERM_SESSION_ID|COLUMNS|LINES|OLDPWD"
)


def for_chat(config: Config, agent: Agent, profile: Profile, shift: int) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in profile.unset and not _NOT_INHERITED.fullmatch(name)
    }
    env |= {"TERM": "xterm-256color", "PWD": str(agent.cwd)}
    if not env.keys() & {"LANG", "LC_ALL"}:  # services get none
        env["LANG"] = host.DEFAULT_LANG
    given = own_values(agent)
    env |= profile.env | given | marker(config.home, agent.name, shift)
    env[masker.GIVEN] = " ".join(given)
    env["SHIFTLOG_NOTES"] = str(agent.notes)
    env["SHIFTLOG_BOARD"] = str(config.board)
    env["SHIFTLOG_OWNER"] = config.owner_name
    env["SHIFTLOG_AGENTS"] = " ".join(config.agents)
    env["SHIFTLOG_TIMEZONE"] = getattr(config.zone, "key", None) or ""
    env["PATH"] = f"{config.home.bin}{os.pathsep}{env.get('PATH') or os.defpath}"
    return env


def first_path(candidates: tuple[str, ...], env: Mapping[str, str]) -> str | None:
    """The first of a profile's paths whose $VARIABLES are all in `env`, filled in."""
    for candidate in candidates:
        with suppress(KeyError, ValueError):
            return Template(candidate).substitute(env)
    return None


def own_values(agent: Agent) -> dict[str, str]:
    return (read_env_file(agent.env_file) if agent.env_file else {}) | agent.env


def install_command(home: Home) -> None:
    """Put `shiftlog` in a folder of its own, so that our Python does not shadow the agent's on the PATH."""
    files.write(home.bin / "shiftlog", f'#!/bin/sh\nexec {shlex.join(PYTHON)} -m shiftlog "$@"\n', 0o700)
