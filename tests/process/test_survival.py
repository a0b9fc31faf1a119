"""Kills, reboots, crash loops, a full disk and a damaged journal."""

import itertools
import json
import os
import resource
import signal
import sys
from pathlib import Path

import psutil
import pytest

from support.office import SHIFTLOG, alive, every_file, until

pytestmark = pytest.mark.slow
FULL_DISK = [sys.executable, str(Path(__file__).parents[1] / "support/full_disk.py")]
DOOMED = [sys.executable, str(Path(__file__).parents[1] / "support/doomed_daemon.py")]


@pytest.mark.exhaustive
@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    ("when", "typed", "fewest"), [("after", False, 10), ("before", True, 10), ("key", True, 4)]
)
def test_sigkill_at_every_journalled_step(office, when, typed, fewest):
    dray = office.running(typed_seed=typed, habits={"raw": typed})
    dray.wait(receipt="verified")
    for step in itertools.count(1):
        office.stop()
        office.start([*DOOMED, when, str(step)])
        office.run("restart", "dray", code=None)

        def finished(step=step):
            return (
                office.daemon.poll() is not None
                or office.json("audit")["summary"]["receipts_verified"] == step
            )

        until(finished)
        killed = office.daemon.poll() == -signal.SIGKILL
        office.stop()
        office.start()
        row = dray.handover(step)
        pid = dray.settled()["pid"]
        assert (row["reason"], row["notes"], row["stop"]) == ("manual", "written", "clean")
        assert len(dray.handovers()) == len(dray.requests()) == step
        assert len(dray.heard("start")) == len(dray.seeds()) == len(dray.heard()) - step == step + 1
        assert dray.notes.read_text().count("Pick-up code") == step + 1
        assert {process.pid for process in office.processes()} == {pid, psutil.Process(pid).ppid()}
        if not killed:
            break
    assert step > fewest and dray.heard("duplicate") == []


def test_a_second_daemon_is_refused(office):
    office.running()
    assert f"already running for {office.home} (pid {office.daemon.pid})" in office.run("run", code=1).stderr


def test_a_chat_that_died_while_the_daemon_was_down(office):
    dray = office.running()
    office.stop(signal.SIGKILL)
    os.kill(dray.status()["pid"], signal.SIGKILL)
    until(lambda: "gone" in office.run("status", "--check", code=1).stdout)
    office.start()
    assert dray.handover()["exit"] == "was killed by SIGKILL"


def test_a_dead_holder_leaves_no_second_chat(office):
    dray = office.running(habits={"ignores_hangup": True, "ignores_term": True}, stop_timeout="200ms")
    chat = psutil.Process(dray.status()["pid"])
    sha = dray.repo.commit("Last work")
    chat.parent().kill()
    assert dray.handover()["commits"] == [sha]
    assert not alive(chat.pid) and dray.heard("duplicate") == []


def test_a_shutdown_is_one_reboot_and_no_crash_loop(office):
    dray = office.running(healthy_after="0s")
    sha = dray.repo.commit("Before the shutdown")
    pid = dray.status()["pid"]
    os.kill(pid, signal.SIGTERM)  # the chat hears first
    until(lambda: not alive(pid))
    office.stop()
    office.close()
    office.sql("UPDATE agents SET state = json_set(state, '$.boot', 'the boot before')")
    office.start()
    row = dray.handover()
    assert (row["reason"], row["commits"], len(dray.handovers())) == ("reboot", [sha], 1)
    assert office.sql("SELECT * FROM incidents WHERE alert_turn") == []


def test_a_program_that_exits_at_once_fails_with_one_alert(office):
    dray = office.hire(habits={"exits_at_once": 0}, backoff="50ms", max_crashes=3)
    office.start()
    dray.wait(state="failed")
    assert "cannot find my settings" in until(office.alerts)[0]["message"]
    assert "cannot find my settings" in office.run("status", "dray").stdout
    office.stop()
    office.start()
    assert dray.status()["state"] == "failed" and len(dray.heard("start")) == 3
    dray.habits()
    office.run("start", "dray", "--wait")
    until(lambda: office.alerts("cleared"))
    assert [(alert["kind"], alert["clears"]) for alert in office.alerts()] == [
        ("failed", None),
        ("cleared", "failed"),
    ]


def test_a_failed_agent_is_tried_again_slowly(office):
    dray = office.hire(habits={"exits_at_once": 1}, max_crashes=1, retry_failed="1s")
    office.start()
    until(lambda: office.alerts("failed"))
    dray.habits()
    dray.wait(state="running", receipt="verified")


def test_a_missing_interpreter_is_named(office):
    script = office.root / "chat"
    script.write_text("#!/usr/bin/env no-such-node\n")
    script.chmod(0o755)
    office.hire(command=[str(script)])
    office.start()
    assert 'needs "no-such-node"' in until(lambda: office.alerts("cannot-start"))[0]["message"]


def test_unreadable_notes_are_never_called_no_notes(office):
    dray = office.running()
    pid = dray.status()["pid"]
    dray.notes.unlink()
    dray.notes.symlink_to(dray.notes)  # unreadable even for root
    assert "notes cannot be read" in office.run("restart", "dray", "--wait", code=1).stderr
    assert "notes cannot be read" in office.run("status").stdout
    assert "symbolic links" in office.run("seed", "dray", code=1).stderr
    assert dray.status()["pid"] == pid


@pytest.mark.parametrize("damage", ["header", "pages", "state"])
def test_a_damaged_journal(office, damage):
    dray = office.running()
    pid = dray.wait(receipt="verified")["pid"]
    office.stop()
    notes, journal = dray.notes.read_bytes(), office.home / "state/journal.db"
    office.sql("UPDATE agents SET state = '{broken' WHERE ?", damage == "state")
    office.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    keep = {"header": 0, "pages": 4096, "state": 10**9}[damage]
    raw = journal.read_bytes()
    journal.write_bytes(raw[:keep].ljust(len(raw), b"\xff"))

    assert "is damaged" in office.run("status", code=1).stderr
    office.start()
    assert dray.settled()["pid"] == pid and dray.notes.read_bytes() == notes
    assert "notes are untouched" in until(lambda: office.alerts("journal-damaged"))[0]["message"]
    assert list(journal.parent.glob("damaged-*.db"))
    dray.restart()
    dray.handover()


def test_a_full_disk_stops_no_chat(office):
    dray = office.hire()
    office.start(FULL_DISK)
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    (office.home / "full").touch()
    assert "disk is full" in office.run("restart", "dray", code=1).stderr
    office.run("send", "dray", "work")  # a change of activity, which cannot be journalled
    assert "disk is full" in until(lambda: office.alerts("daemon-stuck"))[0]["message"]
    assert alive(pid) and dray.requests() == []
    (office.home / "full").unlink()
    (dray.folder / "finished").touch()
    dray.restart()
    assert dray.handover()["notes"] == "written"
    until(lambda: office.alerts("cleared"))
    assert len(office.alerts()) == 2


@pytest.mark.parametrize("command", ["note", "pickup"])
def test_a_write_that_does_not_fit_leaves_the_notes_intact(office, command):
    import subprocess

    dray = office.hire()
    dray.notes.write_text(
        dray.notes.read_text() + "## 2026-01-01 00:00:00 +00:00 [shiftlog] Pick-up code: ABCDEF\n"
    )
    before = dray.notes.read_bytes()
    done = subprocess.run(
        [*SHIFTLOG, command, "--agent", "dray", "ABCDEF", "x" * 500],
        env=office.env | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100,) * 2),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, f"shiftlog: {dray.notes}: File too large\n")
    assert dray.notes.read_bytes() == before and os.listdir(dray.notes.parent) == ["notes.md"]


def test_a_journal_from_a_newer_shiftlog_is_left_alone(office):
    office.running()
    office.stop()
    office.sql("PRAGMA user_version = 999")
    assert "newer shiftlog" in office.run("run", code=1).stderr
    assert office.sql("SELECT name FROM agents") == [("dray",)]


def test_privacy(office):
    secret = "hunter2-hunter2"
    office.home.chmod(0o755)
    dray = office.running(env={"API_TOKEN": secret})
    dray.tell("sh echo $API_TOKEN; sh -c 'sleep 600; :' $API_TOKEN &")
    assert "\n{secret-removed}\n" in dray.screen()  # so the chat had it
    dray.restart()
    assert ": {secret-removed}" in json.dumps(dray.handover()["ended_processes"])
    written = every_file(office.home / "state") | {"log": (office.root / "daemon.err").read_bytes()}
    assert [path for path, raw in written.items() if secret.encode() in raw] == []
    assert office.home.stat().st_mode & 0o777 == 0o700
    dray.settled()  # so that only lasting processes are left
    ours = [psutil.Process(office.daemon.pid), *office.processes()]
    assert [port for process in ours for port in process.net_connections("inet")] == []
    sockets = {end.laddr for process in ours for end in process.net_connections("unix") if end.laddr}
    assert len(sockets) == 2 and all(os.stat(path).st_mode & 0o077 == 0 for path in sockets)
