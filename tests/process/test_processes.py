"""No process of an ended shift is left, and no other is touched."""

import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from shiftlog.home import Home
from shiftlog.platform import host, macos
from shiftlog.terminal import processes, sweep
from shiftlog.terminal.client import HolderClient
from support.office import alive, until

pytestmark = pytest.mark.slow

# Each way of slipping away. The number is how the test finds the process.
ESCAPES = """
import os, signal, sys, time

def leave(number, forks, setsid=False, env=os.environ):
    if os.fork() == 0:
        if setsid:
            os.setsid()
        if forks == 2 and os.fork():
            os._exit(0)
        for name in ("SIGTERM", "SIGHUP"):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
        os.execve("/bin/sleep", ["sleep", number], env)
leave("701", 1)
leave("702", 1, setsid=True, env={})
leave("703", 2, env={})
leave("704", 2, setsid=True)
if sys.argv[1] == "all":
    leave("705", 2, setsid=True, env={})
else:
    time.sleep(600)
"""


WAITER = [sys.executable, "-c", "import time; time.sleep(600)"]  # whose environment a Mac does not hide
IS_APP_ON_A_MAC = macos.is_app


def sleepers(folder):
    found = {}
    for process in psutil.process_iter(["cmdline", "cwd"]):
        words = process.info["cmdline"] or [""]
        if process.info["cwd"] == str(folder) and (words[0] == "sleep" or words[1:3] == WAITER[1:]):
            found[words[-1]] = process.pid
    return found


@pytest.fixture
def bystander(office):
    with subprocess.Popen(["sleep", "600"], env=office.env | {"SHIFTLOG_AGENT": "dray"}) as process:
        yield process
        process.kill()


@pytest.mark.skipif(not host.ADOPTS_ORPHANS, reason="only Linux has subreapers")
def test_every_kind_of_escape_is_ended_and_named(office, bystander):
    dray = office.running(stop_timeout="300ms", keep_processes=["^sleep 701$"])
    (dray.folder / "escapes.py").write_text(ESCAPES)
    dray.tell(f"sh {sys.executable} {dray.folder}/escapes.py all")
    until(lambda: len(sleepers(dray.repo.path)) == 5)
    dray.restart()
    assert set(sleepers(dray.repo.path)) == {"701"} and alive(bystander.pid)
    assert sorted(dray.handover()["ended_processes"]) == [f"sleep {n}" for n in range(702, 706)]
    assert "> sleep 705" in dray.seeds()[1]
    dray.restart()
    assert set(sleepers(dray.repo.path)) == {"701"}


def test_without_a_subreaper_as_on_macos(office, bystander):
    home = Home(office.home)
    home.private("dray").mkdir(parents=True)
    holder, env = HolderClient(home, "dray"), office.env | sweep.marker(home, "dray", 1)
    status = holder.start(1, [sys.executable, "-c", ESCAPES, "some"], office.home, env, adopt_orphans=False)
    until(lambda: len(sleepers(office.home)) == 4)
    assert not status.subreaper
    sweep.remember(holder, status, (), processes.ProcessTable())
    holder.ask("signal", shift=1, kill=True)
    until(lambda: holder.status().exit)
    # 704 has left the family and the session. Only its environment tells, and a Mac hides that of `sleep`.
    unseen = {"704"} if host is macos else set()
    ended = {command.removeprefix("sleep ") for command in sweep.sweep(holder, 1, (), 0.2)}
    assert ended == {"701", "702", "703", "704"} - unseen
    assert set(sleepers(office.home)) == unseen and alive(bystander.pid) and not holder.exists()


def test_session_1_brings_in_nobody_else(office, monkeypatch, bystander):
    """An app that a Mac chat opens has the chat's environment, in the session of all the user's apps."""
    marker = sweep.marker(Home(office.home), "dray", 1)
    with subprocess.Popen([*WAITER, "600"], env=marker) as app:
        try:
            traces = processes.ShiftTraces(None, marker, {})
            monkeypatch.setattr(os, "getsid", lambda pid: 2 if pid == os.getpid() else 1)
            monkeypatch.setattr(host, "is_app", lambda pid: False)
            assert processes.ProcessTable().members(traces) == {app.pid}
            monkeypatch.setattr(host, "is_app", IS_APP_ON_A_MAC)
            assert processes.ProcessTable().members(traces) == set()
        finally:
            app.kill()


@pytest.mark.parametrize(
    ("program", "parent", "is_app"),
    [
        ("/Applications/Safari.app/Contents/MacOS/Safari", 1, True),
        ("/cache/Chromium.app/Contents/MacOS/Chromium", 4242, False),  # a test's own browser
        ("/Library/Python.framework/Resources/Python.app/Contents/MacOS/Python", 1, False),
        ("/opt/homebrew/bin/node", 1, False),
    ],
)
def test_what_a_mac_counts_as_an_app(monkeypatch, bystander, program, parent, is_app):
    monkeypatch.setattr(os, "getsid", lambda pid: pid)
    monkeypatch.setattr(psutil.Process, "exe", lambda _: program)
    monkeypatch.setattr(psutil.Process, "ppid", lambda _: parent)
    assert macos.is_app(bystander.pid) == is_app


def test_pid_1_is_never_a_member():
    assert processes.ProcessTable().members(processes.ShiftTraces(None, None, {1: host.birth(1)})) == set()


@pytest.mark.parametrize("leader", ["lives", "has gone"])
def test_a_session_that_the_shift_did_not_begin_is_left_alone(office, leader):
    """A server of the user's runs one command for the chat, with the chat's environment."""
    marker = sweep.marker(Home(office.home), "dray", 1)
    marked = " ".join(f"{name}={value}" for name, value in marker.items())
    script = f"sleep 711 & read go; {marked} {shlex.join(WAITER)} 712 & " + (
        "wait" if leader == "lives" else ""
    )
    with subprocess.Popen(
        ["sh", "-c", script], cwd=office.home, stdin=subprocess.PIPE, start_new_session=True
    ) as server:
        try:
            older = until(lambda: sleepers(office.home).get("711"))
            until(lambda: time.time() > psutil.Process(older).create_time() + 1.1)
            server.stdin.close()
            guest = until(lambda: sleepers(office.home).get("712"))
            until(lambda: alive(server.pid) == (leader == "lives"))
            assert processes.ProcessTable().members(processes.ShiftTraces(None, marker, {})) == {guest}
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_a_reused_pid_is_not_signalled(bystander):
    born = host.birth(bystander.pid)
    assert processes.end_all(processes.ShiftTraces(None, None, {bystander.pid: born - 1}), 0, pytest.fail)
    assert alive(bystander.pid)
    assert processes.end_all(processes.ShiftTraces(None, None, {bystander.pid: born}), 1, lambda found: None)
    assert not alive(bystander.pid)


def test_apples_unreadable_programs_do_not_stop_a_sweep(monkeypatch, bystander):
    def refuse(self):
        raise SystemError

    monkeypatch.setattr(psutil.Process, "environ", refuse)
    monkeypatch.setattr(psutil.Process, "cmdline", refuse)
    assert processes.ProcessTable().members(processes.ShiftTraces(None, {"SHIFTLOG_SHIFT": "1"}, {})) == set()
    assert macos.birth(bystander.pid) is not None


def test_a_memory_cap_starts_a_handover(office):
    dray = office.running(max_memory="100MB")
    assert 0 < until(lambda: dray.status()["memory_bytes"]) < 100e6
    office.run("send", "dray", "grow")
    row = dray.handover()
    assert (row["reason"], row["notes"]) == ("memory", "written")
