"""The service files, from the templates in launchd/ and systemd/. They hold paths and no secrets."""

import os
from collections.abc import Mapping
from hashlib import sha256
from html import escape
from pathlib import Path

from shiftlog import bundled
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON, Home
from shiftlog.service import variables

COMMAND = (*PYTHON, "-m", "shiftlog", "run", "--quiet")
# Settings that say where things are. variables.py carries others, outside the unit.
_COPIED_VARIABLES = (
    *("LANG", "TZ", "SHELL", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"),
    *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "PI_CODING_AGENT_DIR"),
)
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")


def suffix(home: Home, user_home: Path) -> str:
    """What to add to the service's name so that each home has its own. The default home adds nothing."""
    if home.root == user_home / ".shiftlog":
        return ""
    return f"-{sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def environment(home: Home, inherited: Mapping[str, str]) -> dict[str, str]:
    """The service's variables, from the installer's. A service manager's own PATH would lack the harness."""
    folders = dict.fromkeys([*inherited.get("PATH", "").split(os.pathsep), *_USUAL_PATH])
    path = os.pathsep.join(folder for folder in folders if os.path.isabs(folder) and folder != str(home.bin))
    copied = {name: inherited[name] for name in _COPIED_VARIABLES if inherited.get(name)}
    env = {"PATH": path, "SHIFTLOG_HOME": str(home.root), variables.FILE: str(variables.path(home)), **copied}
    for name, value in env.items():
        if not value.isprintable():
            raise ShiftlogError(f"{name} holds a character that cannot go in a service file.")
    return env


def systemd(env: Mapping[str, str]) -> str:
    """The text of the systemd unit."""

    def quoted(word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'

    program, *arguments = COMMAND  # only arguments have their $ expanded
    values = {
        "arguments": " ".join([quoted(program), *(word.replace("$", "$$") for word in arguments)]),
        "environment": "\n".join(f"Environment={quoted(f'{name}={value}')}" for name, value in env.items()),
    }
    return bundled.fill((bundled.folder("systemd") / "shiftlog.service").read_text(encoding="utf-8"), values)


def launchd(label: str, home: Home, env: Mapping[str, str]) -> str:
    """The text of the LaunchAgent's plist."""

    def block(lines: list[str]) -> str:
        return "".join(f"\n    {line}" for line in lines) + "\n  "

    values = {
        "label": label,
        "arguments": block([f"<string>{escape(word)}</string>" for word in COMMAND]),
        "environment": block(
            [f"<key>{name}</key><string>{escape(value)}</string>" for name, value in env.items()]
        ),
        "errors": escape(str(home.launchd_log)),
    }
    return bundled.fill(
        (bundled.folder("launchd") / "io.shiftlog.daemon.plist").read_text(encoding="utf-8"), values
    )
