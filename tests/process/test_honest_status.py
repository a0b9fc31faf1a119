"""`status` is never falsely green, and says what takes effect when."""

import os
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from support.office import alive, until

pytestmark = pytest.mark.slow
FULL_DISK = [sys.executable, str(Path(__file__).parents[1] / "support/full_disk.py")]
HELD_UP = [sys.executable, str(Path(__file__).parents[1] / "support/held_up_daemon.py")]
ERRORS = """
ready = '> $'
[[signs]]
activity = "failing"
before = 'Error: request\\n> \\Z'
[[signs]]
activity = "out-of-credit"
before = 'Error: credit\\n> \\Z'
[[signs]]
activity = "logged-out"
before = 'Error: key\\n> \\Z'
"""


@pytest.fixture
def errors_profile(office):
    (office.root / "errors.toml").write_text(ERRORS)
    return str(office.root / "errors.toml")


@pytest.fixture
def gate(office):
    (office.root / "gate").touch()
    return office.root / "gate"


def waiting_for(gate):
    """A catch-up that keeps the next chat from starting while `gate` is missing."""
    return [{"command": ["sh", "-c", f"until [ -e {gate} ]; do sleep 0.1; done"], "timeout": "2m"}]


def metrics(office):
    lines = (line.rpartition(" ") for line in office.run("metrics").stdout.splitlines() if line[0] != "#")
    return {name: float(value) for name, _, value in lines}


@pytest.mark.parametrize("trouble", ["suspended", "full disk"])
def test_a_chat_dies_while_the_daemon_can_do_nothing(office, trouble):
    dray = office.hire()
    office.start(FULL_DISK)
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    assert dray.is_green() and metrics(office)["shiftlog_daemon_up"] == 1
    if trouble == "suspended":
        office.daemon.send_signal(signal.SIGSTOP)
    else:
        (office.home / "full").touch()
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))
    assert not dray.is_green()
    until(lambda: {"no-chat", "daemon-stuck"} <= dray.incidents().keys())
    status = office.json("status", "--check", code=1)
    assert status["daemon"]["answering"] == (trouble != "suspended")
    assert (status["agents"][0]["activity"], status["agents"][0]["pid"]) == ("unknown", None)
    assert " gone " in office.run("status").stdout
    figures = metrics(office)
    assert (figures["shiftlog_daemon_up"], figures['shiftlog_needs_person{agent="dray"}']) == (0, 1)
    assert "has died" in office.run("report", "--output", "-").stdout
    office.run("audit", "--check", code=1)

    office.daemon.send_signal(signal.SIGCONT)
    (office.home / "full").unlink(missing_ok=True)
    assert dray.handover()["reason"] == "crash"
    until(lambda: list(dray.incidents()) == ["ended-badly"])
    office.run("dismiss", dray.incidents()["ended-badly"]["id"])
    assert dray.is_green()


def test_lost_entries_are_one_incident_that_is_seen_everywhere(office):
    dray = office.running()
    dray.wait(receipt="verified")
    dray.notes.write_text("")
    (alert,) = until(office.alerts)
    incident = office.json("status", "--check", code=1)["incidents"][0]
    assert (alert["id"], alert["severity"], alert["message"]) == (
        incident["id"],
        "urgent",
        incident["message"],
    )
    assert "--restore" in incident["message"] and "vanished" in office.run("report", "--output", "-").stdout
    assert metrics(office)['shiftlog_incidents{agent="dray",severity="urgent"}'] == 1
    office.stop()
    office.start()
    assert dray.incidents() == {"notes-lost": incident}
    office.run("notes", "dray", "--restore")
    until(dray.is_green)
    assert until(lambda: office.alerts("cleared"))[0]["id"] == incident["id"]


def test_a_locked_journal_holds_up_only_writes(office):
    dray = office.running()
    dray.wait(receipt="verified")
    with closing(sqlite3.connect(office.home / "state/journal.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        dray.tell("sh shiftlog note written under the lock")
        assert "locked" in until(lambda: office.alerts("daemon-stuck"))[0]["message"]
        status = office.json("status", "--check", code=1)
        assert status["daemon"]["answering"] and status["incidents"][0]["kind"] == "daemon-stuck"
        assert office.json("reload")["changed"] == []
    dray.restart()
    assert dray.handover()["notes"] == "written"
    until(dray.is_green)
    until(lambda: office.alerts("cleared"))
    assert [alert["clears"] or alert["kind"] for alert in office.alerts()] == ["daemon-stuck"] * 2


@pytest.mark.parametrize("victim", ["chat", "holder"])
def test_what_is_suspended_is_woken(office, victim):
    dray = office.running()
    chat = psutil.Process(dray.status()["pid"])
    process = chat if victim == "chat" else chat.parent()
    process.suspend()
    until(lambda: process.status() != psutil.STATUS_STOPPED)
    dray.tell("hello")
    assert dray.settled()["pid"] == chat.pid and office.alerts() == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("how", ["shows no prompt", "shows a prompt and reads nothing"])
def test_a_chat_that_does_not_respond(office, how):
    dray = office.running(habits={"deaf_after": "nap"})
    dray.configure(unresponsive_after="2s")
    if how == "shows no prompt":
        office.run(
            "send", "dray", f"sh echo Stuck here; while [ ! -e {dray.folder}/finished ]; do sleep .1; done"
        )
    else:
        dray.tell("nap")
        dray.queue("Stuck here")
    (alert,) = until(office.alerts)
    assert (alert["kind"], alert["severity"]) == ("unresponsive", "urgent") and "Stuck here" in alert[
        "message"
    ]
    assert "Stuck here" in office.run("status", "dray", "--check", code=1).stdout
    assert "closes by itself" in office.run("dismiss", alert["id"], code=1).stderr
    (dray.folder / "finished").touch()
    until(lambda: office.alerts("cleared"))
    assert dray.is_green()


@pytest.mark.parametrize("cured", [True, False])
def test_failing_turns_get_one_handover(office, errors_profile, cured):
    dray = office.running(harness=errors_profile)
    dray.wait(receipt="verified")
    dray.habits(refuses="request", refuses_in_shift=1 if cured else None)
    dray.tell("hello")
    until(lambda: "failing" in dray.incidents())
    if cured:
        assert dray.handover()["reason"] == "failing"
        until(lambda: "failing" not in dray.incidents())
    else:
        (alert,) = until(lambda: office.alerts("failing"))
        assert alert["severity"] == dray.incidents()["failing"]["severity"] == "urgent"
    assert len(dray.handovers()) == 1 and bool(office.alerts("failing")) != cured


def test_refused_text_is_in_no_seed_and_the_owner_is_told(office, errors_profile):
    dray = office.running(harness=errors_profile)
    dray.wait(receipt="verified")
    dray.tell("Never pay Acme")
    until(lambda: "Never pay Acme" in office.run("history", "dray").stdout)
    dray.repo.commit("Add the menu", {"menu.txt": "POISON\n"})
    dray.habits(refuses="request", refuses_in_shift=1)
    dray.tell("Read out POISON")
    assert dray.handover()["reason"] == "failing"
    assert "POISON" not in dray.seed() and "| Never pay Acme" in dray.seed() and "Add the menu" in dray.seed()
    assert "1 message from the owner" in dray.incidents()["catch-up-incomplete"]["message"]
    assert "Read out POISON" in office.run("history", "dray").stdout


def test_a_seed_that_was_refused_is_not_quoted_again(office, errors_profile):
    dray = office.hire(harness=errors_profile, habits={"refuses": "request", "refuses_in_shift": 1})
    dray.repo.commit("Add POISON")
    office.start()
    assert dray.handover()["reason"] == "failing"
    assert ["POISON" in seed for seed in dray.seeds()] == [True, False]
    assert "Add POISON" in office.run("read", "dray", "catch-up").stdout


def test_out_of_credit_is_urgent(office, errors_profile):
    dray = office.running(harness=errors_profile)
    dray.habits(refuses="credit")
    dray.tell("hello")
    assert until(lambda: office.alerts("out-of-credit"))[0]["severity"] == "urgent"
    assert "Add credit" in office.run("status", "--check", code=1).stdout
    dray.habits()
    dray.tell("hello")
    until(dray.is_green)


def test_a_mended_key_leads_to_one_handover(office, errors_profile):
    env_file = office.root / "keys"
    env_file.write_text("CHAT_KEY=first-key\n")
    dray = office.running(harness=errors_profile, env_file=str(env_file))
    dray.wait(receipt="verified")
    dray.habits(wants_key="second-key")
    dray.tell("hello")
    assert "env_file" in until(lambda: office.alerts("logged-out"))[0]["message"]
    env_file.write_text("CHAT_KEY=second-key\n")
    assert dray.handover()["reason"] == "settings"
    until(lambda: "logged-out" not in dray.incidents())
    assert len(dray.handovers()) == 1


def test_it_says_what_takes_effect_when(office):
    dray = office.running()
    assert dray.status()["remarks"] == []
    dray.notes.with_name("instructions.md").write_text("Be brief.")
    assert "instructions changed after its chat began" in dray.status()["remarks"][0]
    dray.restart()
    assert dray.status()["remarks"] == []

    late = office.hire("late")
    assert "shiftlog reload" in office.json("status")["remarks"][0] and not late.is_green()
    office.run("reload")
    late.settled()
    assert office.json("status", "--check")["remarks"] == []


@pytest.mark.parametrize("has_chat", [True, False])
def test_a_warning_goes_when_its_folder_comes_back(office, has_chat):
    dray = office.running(max_crashes=1)
    if not has_chat:
        office.run("stop", "dray", "--wait")
    dray.repo.path.rename(office.root / "away")
    office.run("restart", "dray", "--wait", code=1)
    assert "folder cannot be used" in dray.incidents()["cannot-start"]["message"]
    (office.root / "away").rename(dray.repo.path)
    until(dray.is_green)
    assert dray.settled()["detail"] is None


@pytest.mark.parametrize("ending", ["killed", "leaves when asked"])
def test_a_chat_that_ended_unseen_is_missed_until_it_is_replaced(office, gate, ending):
    """Nobody knows how long it has been gone, so the time that a handover may take is not allowed again."""
    dray = office.running(habits={"on_request": "work-then-exit"}, catch_up=waiting_for(gate))
    pid = dray.wait(receipt="verified")["pid"]
    if ending == "leaves when asked":
        office.run("restart", "dray")
        until(dray.requests)
    office.stop(signal.SIGKILL)
    gate.unlink()
    if ending == "killed":
        os.kill(pid, signal.SIGKILL)
    else:
        (dray.folder / "finished").touch()
    until(lambda: not alive(pid))

    office.start()
    dray.wait(shift=2)
    assert "has not been replaced" in dray.incidents()["no-chat"]["message"] and not dray.is_green()
    gate.touch()
    dray.wait(shift=2, receipt="verified")
    assert "no-chat" not in dray.incidents()


def test_a_chat_that_died_after_the_last_look_is_missed_too(office, gate):
    """The daemon acts on that look once it can, and so closes a chat that has long been gone."""
    dray = office.hire(catch_up=waiting_for(gate))
    office.start(HELD_UP)
    dray.wait(receipt="verified")
    gate.unlink()
    office.run("restart", "dray")
    dray.wait(shift=2)
    assert "has not been replaced" in dray.incidents()["no-chat"]["message"] and not dray.is_green()
    gate.touch()
    dray.wait(shift=2, receipt="verified")
    assert dray.handovers()[0]["notes"] == "written" and "no-chat" not in dray.incidents()


def test_an_agent_between_chats_has_a_problem_of_its_own_when_the_daemon_is_gone(office, gate):
    """An agent that was never started has none: that the daemon is not running says it all."""
    dray = office.running(catch_up=waiting_for(gate))
    dray.wait(receipt="verified")
    gate.unlink()
    office.run("restart", "dray")
    dray.wait(shift=2)
    office.stop(signal.SIGKILL)
    late = office.hire("late")
    office.run("status", "--check", code=1)
    assert late.status()["problems"] == []
    (problem,) = dray.status()["problems"]
    assert "no chat, and will get none until the daemon runs" in problem
    assert metrics(office)['shiftlog_needs_person{agent="dray"}'] == 1

    gate.touch()
    office.start()
    dray.wait(receipt="verified")
    assert dray.status()["problems"] == []
