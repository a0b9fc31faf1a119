"""Whole handovers: the real daemon, terminals, git and SQLite."""

import os
import re
import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from support.office import alive, until
from support.seat import Seat


@pytest.mark.exhaustive
def test_thirteen_chats(office):
    habits = ["exit"] * 3 + ["write"] * 7 + ["ignore"] * 3
    agents = [
        office.hire(
            f"agent-{n}", habits={"on_request": habit}, flush_timeout="2s" if habit == "ignore" else "5m"
        )
        for n, habit in enumerate(habits)
    ]
    office.start()
    old = [agent.wait(receipt="verified", activity="idle")["pid"] for agent in agents]
    shas = [agent.repo.commit(f"Work of {agent.name}", at=time.time() - 60) for agent in agents]
    office.run("restart", "--all", "--wait")
    rows = [agent.handover() for agent in agents]

    assert [(row["notes"], row["stop"]) for row in rows] == [("written", "clean")] * 10 + [
        ("none", "forced")
    ] * 3
    assert [row["commits"] for row in rows[10:]] == [[sha] for sha in shas[10:]]
    assert all(f"Work of {agent.name}" in agent.seeds()[1] for agent in agents)
    assert not any(map(alive, old))
    assert office.run("audit").stdout.endswith(
        "\n13 restarts: 10 wrote notes, 3 forced, 13 receipts verified.\n"
    )
    assert max(map(len, office.run("status").stdout.splitlines())) <= 80
    until(lambda: len(office.alerts()) == 3)
    assert {alert["agent"] for alert in office.alerts("forced")} == {agent.name for agent in agents[10:]}


def test_the_schedule_restarts_a_chat(office):
    soon = datetime.now(UTC) + timedelta(seconds=6)
    slots = [f"{soon + timedelta(seconds=10 * n):%H:%M:%S}" for n in range(5)]
    dray = office.hire(restart_at=slots)
    office.start()
    row = dray.handover()
    assert (row["reason"], row["stop"]) == ("schedule", "clean")
    assert row["begun_at"][11:19] >= slots[0] or soon.date() != datetime.now(UTC).date()
    assert dray.status()["next_restart_at"][11:19] in slots


@pytest.mark.slow
def test_a_slow_agent_holds_up_no_other(office):
    slow = office.hire("slow", habits={"on_request": "work-then-write"})
    quick = office.running("quick")
    slow.settled()
    office.run("restart", "--all")
    quick.handover()
    assert slow.status()["state"] == "handover"
    (slow.folder / "finished").touch()
    assert slow.handover()["notes"] == "written"


@pytest.mark.slow
def test_a_visibly_working_chat_gets_past_the_timeout(office):
    dray = office.running(habits={"on_request": "work-then-write"}, flush_timeout="3s")
    office.run("restart", "dray")
    until(lambda: dray.screen().count(".") > 100)  # ten a second
    (dray.folder / "finished").touch()
    assert (dray.handover()["notes"], dray.handover()["stop"]) == ("written", "clean")


def test_a_request_to_a_busy_chat_arrives_once(office):
    dray = office.running()
    office.run("send", "dray", "work")
    dray.wait(activity="busy")
    office.run("restart", "dray")
    until(dray.handovers)
    (dray.folder / "finished").touch()
    assert dray.handover()["notes"] == "written"
    assert len(dray.requests()) == 1


def test_a_turn_with_no_entry_is_asked_once_more(office):
    dray = office.running(habits={"on_request": "second"})
    dray.restart()
    assert dray.handover()["notes"] == "written"
    assert len(dray.requests()) == 2


def test_saying_done_and_touching_the_file_is_no_notes(office):
    dray = office.running(
        habits={"on_request": "touch", "ignores_term": True}, flush_timeout="3s", stop_timeout="300ms"
    )
    dray.restart()
    row = dray.handover()
    assert (row["notes"], row["stop"], row["exit"]) == ("none", "forced", "was killed by SIGKILL")
    assert row["gap_seconds"] >= 3600
    assert "Handover: forced, no notes written. Pick-up code:" in dray.notes.read_text()
    office.run("status", "--check", code=1)


def test_work_after_the_notes_is_in_the_seed(office):
    dray = office.running(habits={"on_request": "write-then-work"})
    office.run("restart", "dray")
    until(lambda: dray.heard("wrote"))
    sha = dray.repo.commit("One more thing", {"late.py": "answer = 42\n"})
    (dray.repo.path / "half.txt").write_text("half done\n")
    (dray.folder / "finished").touch()
    assert dray.handover()["commits"] == [sha]
    for part in ("Tester: One more thing", "files: late.py", "+answer = 42", "half.txt (untracked)"):
        assert part in dray.seeds()[1]


def test_a_crashed_chat_is_replaced_and_seeded(office):
    dray = office.running()
    sha = dray.repo.commit("Just before the crash")
    os.kill(dray.status()["pid"], signal.SIGKILL)
    row = dray.handover()
    assert (row["reason"], row["stop"], row["notes"], row["asked_at"]) == ("crash", "crashed", "none", None)
    assert row["commits"] == [sha]
    assert "crashed (it was killed by SIGKILL)" in dray.seeds()[1]


@pytest.mark.slow
def test_an_idle_weekend_wakes_nobody(office):
    dray = office.running()
    dray.wait(receipt="verified")
    for day in (1, 2):
        office.schedule(dray)
        row = dray.handover(day)
        assert (row["reason"], row["notes"], row["stop"]) == ("schedule", "not-needed", "clean")
        dray.settled()
    assert dray.requests() == []
    assert office.sql("SELECT * FROM incidents WHERE alert_turn") == []
    office.run("status", "--check")

    dray.tell("Monday: hello")
    office.schedule(dray)
    assert dray.handover(3)["notes"] == "written"


@pytest.mark.slow
def test_a_tracked_notes_file_leaks_no_code(office):
    notes = office.root / "work" / "dray" / "NOTES.md"
    dray = office.running(notes=str(notes))
    dray.tell("sh git add NOTES.md && git commit -qm 'Save notes' && cp NOTES.md copy.md")
    dray.restart()
    dray.handover()
    codes = re.findall(r"Pick-up code: (\w+)", notes.read_text())
    shown = [*dray.seeds(), office.run("seed", "dray").stdout, office.run("audit", "--json").stdout]
    shown += [path.read_text() for path in office.home.glob("state/agents/dray/*.md")] + [
        office.run("logs").stdout
    ]
    assert len(codes) == 2 and "Save notes" in dray.seeds()[1]
    assert not [code for code in codes for text in shown if code in text]


@pytest.mark.parametrize("raw", [False, True])
def test_a_typed_seed_arrives_whole_as_one_message(office, raw):
    dray = office.hire(typed_seed=True, habits={"raw": raw})
    dray.repo.commit("Long", {"long.txt": "".join(f"line {n} é\n" for n in range(450))})
    office.start()
    dray.wait(receipt="verified")
    (seed,) = dray.heard()
    assert len(seed) > 5000 and seed.endswith("Then carry on with what is not done.")
    assert all(f"+line {n} é" in seed for n in range(300))


def test_a_chat_that_loses_its_first_message_is_pointed_to_it(office):
    dray = office.running(habits={"signs": "when-reminded"}, receipt_timeout="1s")
    dray.wait(receipt="verified")
    (reminder,) = dray.heard(start="[shiftlog:reminder]")
    assert str(office.home / "state/agents/dray/seed.md") in reminder


def test_a_seed_that_cannot_be_typed_raises_an_alert(office):
    dray = office.hire(typed_seed=True, ready="never shown", receipt_timeout="500ms")
    office.start()
    until(lambda: office.alerts("no-seed"))
    assert dray.status()["state"] == "starting"
    assert dray.heard() == []


@pytest.mark.slow
def test_a_missing_receipt_alerts_and_a_late_one_counts(office):
    dray = office.running()
    office.stop()
    office.config["defaults"]["receipt_timeout"] = "1s"
    office.save()
    dray.habits(signs=False)
    office.start()
    dray.restart()
    dray.handover(receipt="missing")
    until(lambda: office.alerts("missing-receipt"))
    old, new = re.findall(r"Pick-up code: (\w+)", dray.notes.read_text())
    assert "not the pick-up code" in office.run("pickup", old, "stale", "--agent", "dray", code=1).stderr
    office.run("pickup", new, "better late", "--agent", "dray")
    assert dray.handover()["found"] == "better late"
    assert len(dray.heard(start="[shiftlog:reminder]")) == 1


def test_a_receipt_with_no_code_is_unverified(office):
    dray = office.running(habits={"signs": "by-hand"})
    dray.restart()
    assert dray.handover(receipt="unverified")["found"] == "picked up, all fine"


def test_a_first_start_is_no_handover(office):
    new = office.hire("new", has_notes=False)
    old = office.running("old")
    assert old.wait(receipt="verified")["last_handover"] is None
    assert new.settled()["receipt"] == "not-needed"
    assert "there are no notes to read" in new.seeds()[0] and not new.notes.exists()
    assert office.json("audit")["handovers"] == []


@pytest.mark.slow
def test_stop_and_start_are_one_row(office):
    dray = office.running()
    pid = dray.status()["pid"]
    office.run("stop", "dray", "--wait")
    assert not alive(pid) and office.processes() == []
    office.stop()
    office.start()
    assert dray.status()["state"] == "stopped"
    dray.repo.commit("While it was away")
    office.run("start", "dray", "--wait")
    row = dray.handover()
    assert (row["reason"], row["notes"], len(dray.handovers())) == ("stop", "written", 1)
    assert "While it was away" in dray.seeds()[1]


def test_stop_now_works_with_the_daemon_down(office):
    dray = office.running()
    office.stop()
    assert "not running" in office.run("restart", "dray", code=3).stderr
    office.run("stop", "dray", "--now")
    assert office.processes() == [] and dray.requests() == []
    assert dray.status()["state"] == "stopped"


@pytest.mark.slow
def test_an_old_deadline_does_not_kill_the_new_chat(office):
    dray = office.running(flush_timeout="3s")
    dray.restart()
    asked_at = datetime.fromisoformat(dray.handover()["asked_at"]).timestamp()
    pid = dray.settled()["pid"]
    office.stop(signal.SIGKILL)
    office.start()
    until(lambda: time.time() > asked_at + 6, "the old deadline and its stop_timeout to pass")
    assert dray.settled()["pid"] == pid and len(dray.handovers()) == 1


def test_the_old_chat_is_kept_if_a_new_one_could_not_start(office):
    program = office.root / "my-chat"
    dray = office.hire()
    program.symlink_to(os.path.realpath(office.config["agents"]["dray"]["command"][0]))
    office.config["agents"]["dray"]["command"][0] = str(program)
    office.save()
    office.start()
    pid = dray.settled()["pid"]
    program.unlink()
    assert "my-chat is not there" in office.run("restart", "dray", "--wait", code=1).stderr
    until(lambda: office.alerts("cannot-start"))
    assert dray.status()["pid"] == pid and dray.requests() == [] and dray.handovers() == []


def test_nothing_is_typed_into_a_dialog(office):
    dray = office.running(flush_timeout="2s")
    office.run("send", "dray", "dialog")
    dray.wait(activity="blocked")
    assert "asking a question" in office.run("send", "dray", "yes", code=1).stderr
    dray.restart()
    row = dray.handover()
    assert (row["stop"], row["request_delivered"]) == ("forced", False)
    assert dray.heard("answer") == []


@pytest.mark.slow
def test_a_person_answers_a_start_up_dialog(office):
    dray = office.hire(typed_seed=True, habits={"opens_with_dialog": True})
    office.start()
    dray.wait(state="starting", activity="blocked")
    assert "shiftlog attach dray" in office.run("status").stdout
    assert "run the installer?" in until(lambda: office.alerts("blocked"))[0]["message"]
    with Seat(office, "dray") as seat:
        seat.sees("installer?")
        seat.types("n\r")
        dray.wait(receipt="verified")
        seat.types("\x1d")
        assert seat.exit_code() == 0
    assert dray.heard("answer") == ["n"] and len(dray.seeds()) == 1
    assert office.run("logs").stdout.count("waiting for a person") == 1
