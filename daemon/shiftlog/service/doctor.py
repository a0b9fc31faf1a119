"""Will this machine run unattended? The checks of the machine; agent_checks.py has each agent's."""

import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.journal.incidents import Alert
from shiftlog.service import agent_checks, channels, managers
from shiftlog.service.findings import Finding, advise, attempt
from shiftlog.service.system import System
from shiftlog.shift.incidents import IncidentKind, unrecorded

_GUARDED = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


def examine(config: Config, system: System, *, in_daemon: bool, test_alert: bool) -> list[Finding]:
    findings = [
        advise(
            "daemon",
            in_daemon,
            "It is running, and ran these checks with its own PATH and permissions.",
            "It is not running, so these checks had this terminal's PATH and permissions.",
            "Run `shiftlog service install` or `shiftlog run`, then `shiftlog doctor` again.",
        ),
        *_service(config, system),
        *_alerts(config, test_alert),
        *(_mac(config, system) if system.is_mac else ()),
    ]
    for agent in config.agents.values():
        findings += [finding._replace(agent=agent.name) for finding in agent_checks.examine(config, agent)]
    return findings


def compare_config(in_use: Config) -> Finding:
    try:
        same = load(in_use.home) == in_use
    except ShiftlogError as error:
        return Finding(
            "config", "failed", str(error), "Correct it. With this file the daemon could not start again."
        )
    return advise(
        "config", same, "It is the one in use.", "It has changed since it was read.", "shiftlog reload"
    )


def _service(config: Config, system: System) -> Iterator[Finding]:
    manager = managers.for_system(config.home, system)
    bad = "No service is loaded, so nothing will start the daemon after a crash or a reboot."
    yield advise(
        "service", manager.is_loaded(), f"{manager.name} is loaded.", bad, "shiftlog service install"
    )
    if isinstance(manager, managers.Systemd):
        bad = "Your services stop when you log out, and do not start at boot."
        fix = f"loginctl enable-linger {system.user}"
        yield advise("linger", manager.lingers(), "Your services run without a login.", bad, fix)


def _alerts(config: Config, test_alert: bool) -> Iterator[Finding]:
    where = f"under [alerts] in {config.home.config}"
    if not (all_channels := channels.of(config)):
        yield Finding(
            "alerts",
            "warning",
            "No channel is set, so nobody will hear of trouble.",
            f"Set `command` or `urls` {where}",
        )
    text = "A test from `shiftlog doctor`. Alerts reach you here."
    alert = Alert(unrecorded(None, IncidentKind.TEST, time.time(), text), time.time())
    for channel in all_channels:
        if test_alert:
            send = partial(channels.send, config, channel, alert)
            yield attempt(f"alert {channel.name}", send, "It took a test message.", f"Correct it {where}")
        else:
            yield Finding(f"alert {channel.name}", "ok", "It is set. No test message was sent.")
    if config.alerts.heartbeat_url:
        yield attempt(
            "heartbeat",
            partial(channels.beat, config),
            "The URL answers.",
            f"Correct `heartbeat_url` {where}",
        )


def _mac(config: Config, system: System) -> Iterator[Finding]:
    guarded = [*(system.user_home / name for name in _GUARDED), Path("/Volumes")]
    used = [config.home.root]
    for agent in config.agents.values():
        used += [agent.cwd, agent.notes, *(agent.repos or ())]
    exposed = [str(path) for path in used if any(path.resolve().is_relative_to(folder) for folder in guarded)]
    yield advise(
        "privacy",
        not exposed,
        "Nothing is in a folder that macOS guards.",
        f"macOS keeps services out of these, even where Terminal may go: {', '.join(exposed)}",
        "Move them, say to ~/code, or give shiftlog's Python Full Disk Access in System Settings.",
    )
    yield advise(
        "keychain",
        system.run("/usr/bin/security", "show-keychain-info").code == 0,
        "The login keychain is unlocked.",
        "The login keychain is locked here, so a harness may find itself logged out.",
        "Log in at the Mac's own screen, or put a token in an `env_file` (see `claude setup-token`).",
    )
    login = system.run(
        "/usr/bin/defaults", "read", "/Library/Preferences/com.apple.loginwindow", "autoLoginUser"
    )
    yield advise(
        "auto-login",
        login == (0, system.user),
        "You are logged in by yourself after a restart.",
        "After a restart, nothing runs until you log in.",
        "System Settings > Users & Groups > Automatically log in as.",
    )
    yield advise(
        "FileVault",
        "FileVault is Off" in system.run("/usr/bin/fdesetup", "status").text,
        "It is off, so the Mac can start by itself.",
        "With FileVault, the Mac waits for a password after a power cut.",
        "If that is not what you want, turn it off. Otherwise set `heartbeat_url`, so that you hear of it.",
    )
    yield advise(
        "sleep",
        bool(re.search(r"(?m)^\s*(sleep\s+0|SleepDisabled\s+1)\b", system.run("/usr/bin/pmset", "-g").text)),
        "The Mac does not sleep.",
        "The Mac goes to sleep, and the chats with it.",
        "sudo pmset -c sleep 0",
    )
