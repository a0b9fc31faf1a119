"""`doctor`'s checks that this machine can run unattended. agent_checks.py has the checks of each agent."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shiftlog import bundled
from shiftlog.alerts import channels
from shiftlog.config import pairing as pairings
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.incident import unrecorded
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Alert
from shiftlog.journal.store import Journal
from shiftlog.phone import calls
from shiftlog.service import agent_checks, managers
from shiftlog.service.findings import Finding, advise, attempt
from shiftlog.service.system import System
from shiftlog.times import durations


def examine(
    config: Config, system: System, now: float, *, in_daemon: bool, test_alert: bool
) -> list[Finding]:
    findings = [
        advise(
            "daemon",
            in_daemon,
            "It is running, and ran these checks with its own PATH and permissions.",
            "It is not running, so these checks had this terminal's PATH and permissions.",
            "Run `shiftlog service install` or `shiftlog run`, then `shiftlog doctor` again.",
        ),
        *_service(config, system),
        *_alerts(config, test_alert, now),
        _backup(config, now),
        *check_privacy(config, system),
        *(advise(*setting) for setting in system.host.settings(system.run, system.user)),
    ]
    for agent in config.agents.values():
        findings += [
            finding._replace(agent=agent.name) for finding in agent_checks.examine(config, agent, system, now)
        ]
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


def _alerts(config: Config, test_alert: bool, now: float) -> Iterator[Finding]:
    where = f"under [alerts] in {config.home.config}"
    if not (all_channels := channels.of(config)) and not config.home.pairing.exists():
        yield Finding(
            "alerts",
            "warning",
            "No channel is set, so nobody will hear of trouble.",
            f"Run `shiftlog pair`, or set `command` or `urls` {where}",
        )
    text = "A test from `shiftlog doctor`. Alerts reach you here."
    alert = Alert(unrecorded(None, IncidentKind.TEST, now, text), now)
    for channel in all_channels:
        if test_alert:
            send = partial(channels.send, config, channel, alert)
            yield attempt(f"alert {channel.name}", send, "It took a test message.", f"Correct it {where}")
        else:
            yield Finding(f"alert {channel.name}", "ok", "It is set. No test message was sent.")
    yield from _phone(config, alert if test_alert else None, now)
    if config.alerts.heartbeat_url:
        yield attempt(
            "heartbeat",
            partial(channels.beat, config),
            "The URL answers.",
            f"Correct `heartbeat_url` {where}",
        )


def _phone(config: Config, test: Alert | None, now: float) -> Iterator[Finding]:
    fix = "Mend that, or run `shiftlog pair` again."
    try:
        if not (pairing := pairings.read(config.home)):
            return
        if not pairing.is_complete:
            if not pairing.takes_code(now):
                raise ShiftlogError("the code was not sent in time.")
            yield Finding("phone", "warning", "The code has not been sent.", "Send it from the phone.")
            return
        calls.call(pairing, lambda service: service.check())
        if test:
            calls.send_alert(pairing, test)
        with Journal(config.home.journal) as journal:  # only listening shows a second program on the bot
            failing = [one for one in journal.incidents.all_open() if one.kind is IncidentKind.PHONE_FAILING]
    except ShiftlogError as error:
        yield Finding("phone", "failed", f"It does not work: {error}", fix)
        return
    if failing:
        yield Finding("phone", "failed", failing[0].text, fix)
    else:
        tested = "It took a test message." if test else "No test message was sent."
        yield Finding("phone", "ok", f"It is paired, through {pairing.bot}. {tested}")


def _backup(config: Config, now: float) -> Finding:
    mark = config.home.last_backup
    age = max(0.0, now - mark.stat().st_mtime) if mark.exists() else None
    said = "No backup has been made." if age is None else f"The last backup was {durations.spell(age)} ago."
    fix = "`shiftlog backup FILE` makes one now, and shows any error."
    if not config.backup_to:
        fix = f"Set `backup_to`, at the top of {config.home.config}, to a folder on another disk."
    is_recent = age is not None and age < (2 if config.backup_to else 7) * 86400
    if age == 0 and mark.stat().st_mtime > now + 3600:
        is_recent, said = False, "The last backup is dated in the future, so its age is not known."
    return advise("backup", is_recent, said, f"{said} A dead disk would take the agents' notes with it.", fix)


def check_privacy(config: Config, system: System) -> Iterator[Finding]:
    """Warn of paths in folders that the system guards.

    A service's first touch of a guarded folder can wait for a click that never comes.
    """
    used = [
        config.home.root,
        config.board.parent,
        Path(sys.executable),
        Path(sys.prefix),
        bundled.folder("agents"),
    ]
    used += [config.backup_to] if config.backup_to else []
    for agent in config.agents.values():
        used += [agent.cwd, agent.notes, agent.instructions, *(agent.repos or ())]
        used += [agent.env_file] if agent.env_file else []
    exposed = system.host.guarded(dict.fromkeys(map(str, used)), str(system.user_home))
    if exposed is not None:
        outermost = [path for path in exposed if not any(path.startswith(f"{other}/") for other in exposed)]
        yield advise(
            "privacy",
            not exposed,
            "Nothing is in a folder that macOS guards.",
            f"macOS keeps services out of these, even where Terminal may go: {', '.join(outermost)}.",
            "Move them, say to ~/code, or give shiftlog's Python Full Disk Access in System Settings.",
        )


def privacy_warnings(config: Config, system: System) -> list[str]:
    """The privacy check's warnings, for set-up commands, whose terminal has permissions a service lacks."""
    findings = check_privacy(config, system)
    return [f"Warning: {finding.message} {finding.fix}" for finding in findings if finding.result != "ok"]
