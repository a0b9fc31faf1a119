"""`send --queue`, `withdraw`, and `send` at a handover."""

import itertools
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from shiftlog.journal import inbox
from shiftlog.journal.store import Journal
from shiftlog.messages.message import MessageKind
from shiftlog.messages.sender import Sender, Speaker
from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.slow
DOOMED = [sys.executable, str(Path(__file__).parents[1] / "support/doomed_daemon.py")]


def mail(agent):
    return [(record["shift"], record["text"]) for record in agent.records("message", "mail")]


def drained(agent):
    agent.wait(inbox=[], state="running", activity="idle")
    return mail(agent)


def test_messages_wait_through_a_dialog_and_arrive_in_order(office):
    dray = office.running()
    office.run("send", "dray", "dialog")
    dray.wait(activity="blocked")
    ids = [dray.queue(f"mail {n}") for n in range(3)]
    assert [(one["id"], one["text"]) for one in dray.status()["inbox"]] == [
        (ids[n], f"mail {n}") for n in range(3)
    ]
    assert f"{ids[1]}  " in (shown := office.run("status", "dray").stdout) and "mail 1" in shown
    assert office.json("withdraw", "dray", ids[1])["withdrawn"] == [ids[1]]
    with Seat(office, "dray") as seat:
        seat.sees("[y/N]")
        seat.types("n\r")
        assert drained(dray) == [(1, "mail 0"), (1, "mail 2")]
    assert dray.heard("answer") == ["n"]
    assert "has left the inbox: delivered" in office.run("withdraw", "dray", ids[0], code=1).stderr


def test_a_message_waits_through_a_handover_and_a_restart_of_the_daemon(office):
    dray = office.running(habits={"on_request": "work-then-write"})
    office.run("restart", "dray")
    until(dray.requests)
    dray.queue("mail one")
    office.stop(signal.SIGKILL)
    assert "until the daemon" in office.run("send", "--queue", "dray", "mail two").stdout
    office.start()
    (dray.folder / "finished").touch()
    dray.handover()
    assert drained(dray) == [(2, "mail one"), (2, "mail two")]
    assert dray.heard()[-3].startswith("[shiftlog:pickup]")


def test_a_message_waits_for_an_agent_that_has_never_run(office):
    dray = office.hire(typed_seed=True)
    dray.queue("mail early")
    office.start()
    assert drained(dray) == [(1, "mail early")] and dray.heard()[0].startswith("[shiftlog:pickup]")


@pytest.mark.exhaustive
@pytest.mark.timeout(300)
@pytest.mark.parametrize("when", ["key", "inbox"])
def test_a_daemon_killed_at_each_step_delivers_once(office, when):
    dray = office.running(habits={"raw": True})
    for step in itertools.count(1):
        office.stop()
        office.start([*DOOMED, when, str(step), "at-once"])
        dray.queue(f"mail {step}")
        until(lambda: office.daemon.poll() is not None or not dray.status()["inbox"])
        was_killed = office.daemon.poll() is not None
        office.stop()
        office.start()
        assert drained(dray) == [(1, f"mail {n}") for n in range(1, step + 1)]
        if not was_killed:
            break
    assert step > 2


def test_a_message_that_a_dying_chat_never_read_goes_to_the_next(office):
    dray = office.running(habits={"deaf_after": "nap"})
    dray.tell("nap")
    dray.settled()
    dray.queue("mail unread")
    until(lambda: office.sql("SELECT 1 FROM inbox WHERE handed_to AND outcome IS NULL"))
    dray.wait(activity="unknown")  # Enter was pressed, and its terminal has echoed it
    os.kill(dray.status()["pid"], signal.SIGKILL)
    dray.handover()
    assert drained(dray) == [(2, "mail unread")]


def test_a_message_whose_fate_is_unknown_is_reported_and_not_repeated(office):
    dray = office.running(habits={"deaf_after": "nap"})
    dray.tell("nap")
    dray.settled()
    dray.queue("mail in doubt")
    until(lambda: office.sql("SELECT 1 FROM inbox WHERE handed_to AND outcome IS NULL"))
    psutil.Process(dray.status()["pid"]).parent().kill()
    dray.handover()
    assert (
        drained(dray) == [] and "mail in doubt" in until(lambda: office.alerts("undelivered"))[0]["message"]
    )
    office.run("dismiss", dray.incidents()["undelivered"]["id"])
    assert "undelivered" not in dray.incidents()


def test_a_message_that_expires_is_an_incident(office):
    dray = office.running()
    office.run("stop", "dray", "--wait")
    assert (
        "until dray is started"
        in office.run("send", "--queue", "--expires", "1s", "dray", "mail late").stdout
    )
    assert "expired" in until(lambda: office.alerts("undelivered"))[0]["message"]
    office.run("start", "dray", "--wait")
    assert drained(dray) == []


def test_the_inbox_has_a_limit(office):
    dray = office.hire()
    dray.queue("mail")
    with Journal(office.home / "state/journal.db") as journal:
        for _ in range(inbox.MESSAGE_LIMIT - 1):
            journal.inbox.add("dray", MessageKind.SEND, Sender(Speaker.OWNER, "pat"), 0, text="mail")
    assert "limit is 100 messages" in office.run("send", "--queue", "dray", "one more", code=1).stderr
    assert len(office.json("withdraw", "dray", "--all")["withdrawn"]) == inbox.MESSAGE_LIMIT
    for _ in range(10):
        office.run("send", "--queue", "dray", "-", given="x" * 100_000)
    assert "1,000,000 characters" in office.run("send", "--queue", "dray", "x", code=1).stderr


def test_send_just_after_restart_reaches_the_new_chat(office):
    dray = office.running()
    for shift in (2, 3, 4):
        office.run("restart", "dray")
        assert office.run("send", "dray", f"mail for {shift}").stdout == "Delivered to dray.\n"
        assert drained(dray)[-1] == (shift, f"mail for {shift}")
    assert len(mail(dray)) == 3


def test_send_during_a_stop_says_why_not(office):
    dray = office.running(habits={"on_request": "work-then-write"})
    office.run("stop", "dray")
    assert "dray is being stopped" in office.run("send", "dray", "mail", code=1).stderr
    assert [message for message in dray.status()["inbox"] if message["text"] == "mail"] == []
