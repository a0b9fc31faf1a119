"""What only a Mac does. These need the imitation: tests/as_macos/run."""

import os
import socket
import subprocess

import pytest

from shiftlog.platform import host, linux, macos
from support.office import alive, until


def test_the_imitation_is_in_force(office):
    assert host is macos
    with pytest.raises(FileNotFoundError, match="no /proc"):
        linux.boot_id()
    with socket.socket(socket.AF_UNIX) as server, pytest.raises(OSError, match="too long"):
        server.bind("/tmp/" + "x" * 100)
    assert "<plist" in office.run("service", "print").stdout


def test_a_job_of_apples_own_shell_that_slips_away_is_named(office):
    dray = office.running()
    with subprocess.Popen(["sleep", "722"], cwd=dray.repo.path) as persons:
        dray.tell("sh setsid sh -c 'sleep 721 & echo $! > ../job' > /dev/null 2>&1")
        job = int((dray.repo.path / "../job").read_text())
        row = dray.hand_over()
        assert alive(persons.pid)
        persons.kill()
    if alive(job):  # unless a census saw it in the instant before it left
        assert row["left_running"] == [f"sleep 721 (pid {job})"]
        assert f"> sleep 721 (pid {job})" in dray.seed() and "not ended" in office.run("audit").stdout
    else:
        assert row["ended_processes"] == ["sleep 721"]


def test_a_chat_from_an_earlier_login_is_replaced_as_after_a_reboot(office):
    dray = office.running()
    old = dray.status()["pid"]
    office.stop()
    office.start()
    assert dray.settled()["pid"] == old
    office.stop()
    (office.root / "login-session").write_text("1")
    sha = dray.repo.commit("Before the logout")
    office.start()
    row = dray.handover()
    assert (row["reason"], row["commits"]) == ("reboot", [sha]) and not alive(old)
    assert len(dray.heard("start")) == 2 and not dray.heard("duplicate")


def test_a_step_of_the_clock_makes_it_forget_no_process(office):
    dray = office.running(stop_timeout="300ms")
    (dray.folder / "job.sh").write_text(
        "setsid sleep 723 & echo $! > ../job; while [ ! -e ../leave ]; do sleep 0.1; done"
    )
    office.run("send", "dray", f"sh sh {dray.folder}/job.sh")
    named = dray.repo.path / "../job"
    job = int(until(lambda: named.exists() and named.read_text()))
    record = office.home / "state/agents/dray/processes.json"
    until(lambda: record.exists() and f'"{job}"' in record.read_text(), "a census")
    (office.root / "clock-step").write_text("3600")
    named.with_name("leave").touch()
    until(lambda: dray.heard("done", "sh "))
    assert dray.is_green() and os.getsid(job) == job
    assert "sleep 723" in dray.hand_over()["ended_processes"] and not alive(job)
