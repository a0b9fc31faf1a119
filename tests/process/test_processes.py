"""No process of an ended shift is left, and no other is touched."""

import os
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


def sleepers(folder):
    found = {}
    for process in psutil.process_iter(["cmdline", "cwd"]):
        if process.info["cwd"] == str(folder) and (process.info["cmdline"] or [""])[0] == "sleep":
            found[process.info["cmdline"][1]] = process.pid
    return found


@pytest.fixture
def bystander(office):
    with subprocess.Popen(["sleep", "600"], env=office.env | {"SHIFTLOG_AGENT": "dray"}) as process:
        yield process
        process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")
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
    assert sorted(sweep.sweep(holder, 1, (), 0.2)) == [f"sleep {n}" for n in range(701, 705)]
    assert sleepers(office.home) == {} and alive(bystander.pid) and not holder.exists()


def test_session_1_brings_in_nobody_else(office, monkeypatch, bystander):
    """An app that a Mac chat opens has the chat's environment, in the session of all the user's apps."""
    marker = sweep.marker(Home(office.home), "dray", 1)
    with subprocess.Popen(["sleep", "600"], env=marker) as app:
        try:
            monkeypatch.setattr(os, "getsid", lambda pid: 2 if pid == os.getpid() else 1)
            assert processes.ProcessTable().members(processes.ShiftTraces(None, marker, {})) == {app.pid}
        finally:
            app.kill()


def test_pid_1_is_never_a_member():
    assert processes.ProcessTable().members(processes.ShiftTraces(None, None, {1: host.birth(1)})) == set()


@pytest.mark.parametrize("leader", ["lives", "has gone"])
def test_a_session_that_the_shift_did_not_begin_is_left_alone(office, leader):
    """A server of the user's runs one command for the chat, with the chat's environment."""
    marker = sweep.marker(Home(office.home), "dray", 1)
    marked = " ".join(f"{name}={value}" for name, value in marker.items())
    script = f"sleep 711 & read go; {marked} sleep 712 & " + ("wait" if leader == "lives" else "")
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
    assert macos.birth(bystander.pid) == psutil.Process(bystander.pid).create_time()


def test_a_memory_cap_starts_a_handover(office):
    dray = office.running(max_memory="100MB")
    assert 0 < until(lambda: dray.status()["memory_bytes"]) < 100e6
    office.run("send", "dray", "grow")
    row = dray.handover()
    assert (row["reason"], row["notes"]) == ("memory", "written")
