"""Service files, the service managers behind their seam, and doctor."""

import json
import os
import plistlib
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pexpect
import psutil
import pytest

from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.harness.launcher import Launcher
from shiftlog.home import Home
from shiftlog.platform import linux, macos
from shiftlog.service import doctor, installing, keychain, managers, variables
from shiftlog.service.system import Answer, System
from support.office import SHIFTLOG, until

pytestmark = pytest.mark.slow

AWKWARD = {"PATH": '/opt/my tools/50%/$bin/"q"&<x>:relative:/usr/bin', "ANTHROPIC_API_KEY": "sk-very-secret"}


@pytest.mark.skipif(
    not shutil.which("systemd-analyze") and not (sys.platform == "linux" and os.environ.get("CI")),
    reason="needs systemd",
)
def test_the_unit_passes_systemds_own_check(office):
    unit = office.root / "shiftlog.service"
    text = office.run("service", "print", "systemd", env=AWKWARD).stdout

    def verify(content):
        unit.write_text(content)
        return subprocess.run(
            ["systemd-analyze", "verify", "--recursive-errors=no", unit], capture_output=True
        )

    checked = verify(text)
    assert (checked.returncode, checked.stderr) == (0, b"")
    assert verify(text.replace("KillMode", "KilMode")).returncode != 0
    assert "KillMode=process" in text and '50%%/$bin/\\"q\\"' in text and "secret" not in text


def test_the_plist_parses(office):
    text = office.run("service", "print", "launchd", env=AWKWARD).stdout
    plist = plistlib.loads(text.encode())
    assert plist["EnvironmentVariables"]["PATH"].startswith('/opt/my tools/50%/$bin/"q"&<x>:/usr/bin:')
    assert plist["AbandonProcessGroup"] and plist["KeepAlive"] and "secret" not in text
    dray = office.hire()
    office.env |= plist["EnvironmentVariables"]
    office.daemon = subprocess.Popen(plist["ProgramArguments"], env=office.env)
    dray.settled()


def test_notify_and_watchdog(office):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        address = f"/tmp/shiftlog-test-{os.getpid()}.sock"  # pytest's own folder is too long on macOS
        listener.bind(address)
        try:
            listener.settimeout(60)
            office.env |= {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "600000"}
            office.spawn()
            heard = [listener.recv(100) for _ in range(4)]
            assert sorted(heard) == [b"READY=1", *[b"WATCHDOG=1"] * 3]
            office.stop()
            until(lambda: listener.recv(100) == b"STOPPING=1")
        finally:
            os.unlink(address)


def fake_system(office, platform, answers):
    calls = []

    def run(*command):
        calls.append(" ".join(command))
        return next(
            (Answer(*answer) for words, answer in answers.items() if words in calls[-1]), Answer(0, "")
        )

    return System(platform, run, office.root / "user", "kim"), calls


def test_install_with_systemd(office, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(office.env))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    system, calls = fake_system(office, linux, {"loginctl": (0, "Linger=no")})
    said = installing.install(Home(office.home), system)
    (unit,) = (office.root / "user/.config/systemd/user").iterdir()
    assert calls[2:4] == [f"systemctl --user enable {unit.name}", f"systemctl --user restart {unit.name}"]
    assert said[1].endswith("loginctl enable-linger kim")

    system, _ = fake_system(office, linux, {"daemon-reload": (1, "Failed to connect to bus")})
    with pytest.raises(ShiftlogError, match=r"Failed to connect to bus.*real login"):
        installing.install(Home(office.home), system)


def test_install_with_launchd(office, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(office.env))
    system, calls = fake_system(office, macos, {"print": (113, "")})
    with monkeypatch.context() as patch, pytest.raises(ShiftlogError, match="daemon does not answer"):
        patch.setattr(managers, "ANSWER_WAIT", 0.3)
        installing.install(Home(office.home), system)
    launchctl = system.run

    def start_daemon_too(*command):
        if "bootstrap" in command:
            office.spawn()
        return launchctl(*command)

    system = replace(system, run=start_daemon_too)
    installing.install(Home(office.home), system)
    (plist,) = (office.root / "user/Library/LaunchAgents").iterdir()
    assert calls[-1] == f"launchctl bootstrap gui/{os.getuid()} {plist}"
    installing.installed(Home(office.home), system).uninstall()
    assert not plist.exists()

    office.stop()
    system, _ = fake_system(
        office, macos, {"print": (113, ""), "bootstrap": (125, "Domain does not support")}
    )
    with pytest.raises(ShiftlogError, match="own screen"):
        installing.install(Home(office.home), system)


@pytest.mark.parametrize(("answer", "state"), [("y", "stopped"), ("n", "running")])
def test_uninstall_offers_to_stop_the_chats(office, monkeypatch, answer, state):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    for name in ("systemctl", "loginctl", "launchctl"):
        (office.root / name).write_text('#!/bin/sh\n[ "$1" != print ]\n')
        (office.root / name).chmod(0o755)
    office.env["PATH"] = f"{office.root}:{office.env['PATH']}"
    unit = managers.for_system(Home(office.home), System(user_home=office.root / "user")).file
    unit.parent.mkdir(parents=True)
    unit.write_text(office.run("service", "print").stdout)
    dray = office.running()
    with pexpect.spawn(
        SHIFTLOG[0], [*SHIFTLOG[1:], "service", "uninstall"], env=office.env, timeout=60
    ) as person:
        person.expect_exact("Ask dray for notes and stop them first?")
        person.sendline(answer)
        person.expect_exact("Removed")
    assert dray.status()["state"] == state and len(dray.heard("wrote")) == (answer == "y")


def results(office, code):
    checks = office.json("doctor", code=code)["checks"]
    assert all(check["fix"] for check in checks if check["result"] != "ok")
    return {(check["agent"], check["check"]): check["result"] for check in checks}


def test_doctor_runs_inside_the_daemon(office):
    (office.root / "my-chat").symlink_to(shutil.which("cat"))
    office.hire("lost", command=["my-chat"])
    office.hire("homeless", cwd=str(office.root / "gone"))
    broken = office.hire("broken")
    (broken.repo.path / ".git/HEAD").write_text("nonsense")
    terminal_path, service_path = f"{office.root}:{office.env['PATH']}", office.env["PATH"]
    office.env["PATH"] = terminal_path
    assert results(office, 1)["lost", "program"] == "ok"

    office.env["PATH"] = service_path
    office.start()
    office.env["PATH"] = terminal_path
    found = results(office, 1)
    assert {key for key, result in found.items() if result == "failed"} == {
        ("lost", "program"),
        ("homeless", "folder"),
        ("broken", "git"),
    }
    assert len(office.alerts("test")) == 2


def test_doctor_sees_a_chat_that_is_not_ours(office):
    dray = office.running()
    assert results(office, 0)["dray", "other chats"] == "ok"
    command = office.config["agents"]["dray"]["command"][:-1]
    with subprocess.Popen(
        command, cwd=dray.repo.path, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as stray:
        assert f"(pid {stray.pid})" in " ".join(office.run("doctor").stdout.split())


@pytest.mark.parametrize("well_set_up", [True, False])
def test_doctor_on_a_mac(office, well_set_up):
    office.hire(**{} if well_set_up else {"notes": str(office.root / "user/Documents/notes.md")})
    office.run("backup", "office.tar.gz")
    good = {
        "autoLoginUser": (0, "kim"),
        "fdesetup": (0, "FileVault is Off."),
        "pmset": (0, " disksleep 10\n sleep 0\n autorestart 1"),
    }
    bad = {"security": (36, "locked"), "autoLoginUser": (1, ""), "fdesetup": (0, "FileVault is On.")}
    system, _ = fake_system(
        office, macos, good if well_set_up else bad | {"pmset": (0, " disksleep 0\n sleep 1\n autorestart 0")}
    )
    findings = doctor.examine(load(Home(office.home)), system, time.time(), in_daemon=True, test_alert=False)
    warned = {finding.check for finding in findings if finding.result != "ok"}
    assert warned == (
        set() if well_set_up else {"privacy", "keychain", "auto-login", "FileVault", "power cut", "sleep"}
    )


def test_our_own_python_in_a_guarded_folder_is_warned_of(office, monkeypatch):
    system, _ = fake_system(office, macos, {})
    config = load(Home(office.home))
    assert doctor.privacy_warnings(config, system) == []
    monkeypatch.setattr(sys, "executable", str(office.root / "user/desktop/venv/bin/python"))
    assert "desktop/venv/bin/python" in doctor.privacy_warnings(config, system)[0]
    assert doctor.privacy_warnings(config, fake_system(office, linux, {})[0]) == []


def test_logs_shows_what_a_daemon_printed_under_launchd(office):
    (office.home / "state/logs").mkdir(parents=True)
    (office.home / "state/logs/launchd.log").write_text("PermissionError: pyvenv.cfg\n")
    assert "PermissionError: pyvenv.cfg" in office.run("logs").stdout
    office.running()
    assert all(words in office.run("logs").stdout for words in ("PermissionError", "daemon started"))


def test_the_installers_proxy_and_keys_reach_the_chats_and_not_the_unit(office):
    dray, home = office.hire(), Home(office.home)
    home.make()
    shell = {
        "https_proxy": "http://pat:opensesame@proxy:3128",
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "EDITOR": "vi",
    }
    assert "CLAUDE_CODE_USE_BEDROCK, https_proxy" in variables.save(home, shell)[0]
    text = office.run("service", "print", "launchd", env=shell).stdout
    office.env |= plistlib.loads(text.encode())["EnvironmentVariables"]
    office.start()
    given = psutil.Process(dray.settled()["pid"]).environ()
    assert [given.get(name) for name in shell] == [shell["https_proxy"], "1", None]
    assert "opensesame" not in text and variables.path(home).stat().st_mode & 0o077 == 0
    assert "no longer get CLAUDE_CODE_USE_BEDROCK, https_proxy" in variables.save(home, {})[0]


@pytest.mark.parametrize(
    ("age", "renewal", "result"),
    [(-60, "", "ok"), (60, "r", "ok"), (60, "", "failed"), (9e5, "r", "warning")],
)
def test_doctor_notices_an_expired_login_in_the_keychain(office, monkeypatch, age, renewal, result):
    monkeypatch.setattr(os, "environ", office.env)
    office.hire(harness="claude")
    config = load(Home(office.home))
    login = {"accessToken": "opensesame", "refreshToken": renewal, "expiresAt": (1e9 - age) * 1000}
    system = System(macos, lambda *_: Answer(0, json.dumps({"claudeAiOauth": login})))
    (finding,) = keychain.check(Launcher(config, config.agent("dray"), 0), system, 1e9)
    assert finding.result == result and "opensesame" not in str(finding)
