"""A chat's environment. Its values go to the holder through a pipe, and nowhere else."""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from string import Template

from shiftlog.config.keys import read_text
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness.profile import Profile
from shiftlog.home import PYTHON, Home
from shiftlog.masking import redaction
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
    env |= profile.env | own_values(agent) | marker(config.home, agent.name, shift)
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
    return (_read_env_file(agent.env_file) if agent.env_file else {}) | agent.env


def secret_values(config: Config) -> dict[str, str]:
    """The values that may be secrets, with their variables' names.

    Every agent's are included, since one agent's key can turn up in another's diff.
    """
    names = {value: name for name, value in os.environ.items() if redaction.has_secret_name(name)}
    for agent in config.agents.values():
        from_file = (
            _read_if_changed(agent.env_file, files.fingerprint(agent.env_file)) if agent.env_file else {}
        )
        names |= {value: name for name, value in (*from_file.items(), *agent.env.items())}
    return names | dict.fromkeys(
        filter(
            None,
            (
                *config.alerts.urls,
                *(channel.url for channel in config.alerts.channels),
                config.alerts.heartbeat_url,
            ),
        ),
        "ALERT_URL",
    )


def redactor(config: Config) -> redaction.Redactor:
    return redaction.Redactor(secret_values(config))


@lru_cache(maxsize=256)
def _read_if_changed(path: Path, _fingerprint: str) -> dict[str, str]:
    with suppress(ShiftlogError):
        return _read_env_file(path, forgiving=True)
    return {}


def install_command(home: Home) -> None:
    """Put `shiftlog` in a folder of its own, so that our Python does not shadow the agent's on the PATH."""
    files.write(home.bin / "shiftlog", f'#!/bin/sh\nexec {shlex.join(PYTHON)} -m shiftlog "$@"\n', 0o700)


def _read_env_file(path: Path, *, forgiving: bool = False) -> dict[str, str]:
    values = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        match = re.fullmatch(
            r"""\s*(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?!["'])(.*?))(?:\s+#.*|\s*)""",
            line,
        )
        if not match and forgiving:
            continue
        if not match or "\0" in line:
            raise UsageError(f"{path}, line {number}: expected NAME=value on one line.")
        values[match[1]] = re.sub(r'\\(["\\$])', r"\1", match[2]) if match[2] else match[3] or match[4] or ""
    return values
