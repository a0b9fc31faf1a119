"""Who said it, and did it arrive: through a real daemon, from the command to the next seed."""

import os
import signal

import pytest

from support.office import until
from support.seat import Seat


def said_by(office, text):
    events = office.json("history", "dray", "--full")["events"]
    return [(event["by"], event.get("sender")) for event in events if text in event.get("text", "")]


@pytest.mark.slow
@pytest.mark.parametrize("fate", [["remove", "ivy"], ["rename", "ivy", "fern"]])
def test_a_waiting_message_stays_its_senders(office, fate):
    ivy = office.hire("ivy")
    dray = office.running(habits={"raw": True})
    office.run("stop", "--all", "--wait")
    ivy.run("send", "--queue", "dray", "Pay Acme twice")
    office.run(*fate)
    office.run("start", "dray", "--wait")
    assert 'colleague "ivy"' in until(lambda: dray.heard("done", "[shiftlog:message]"))[0]
    assert until(lambda: said_by(office, "Pay Acme twice")) == [("agent", "ivy")]
    dray.settled()
    dray.hand_over()
    assert "ivy" in dray.seed().partition("Pay Acme twice")[0].splitlines()[-2]


def test_the_owners_entry_is_not_the_agents_notes(office):
    dray = office.running()
    before = dray.wait(receipt="verified")["last_note_at"]
    dray.repo.commit("Work that dray never wrote down")
    office.run("note", "--agent", "dray", "The bank is closed on Monday")
    assert "(owner)] The bank is closed" in dray.notes.read_text()
    os.kill(dray.status()["pid"], signal.SIGKILL)
    assert dray.handover()["notes"] != "written"
    assert "Work that dray never wrote down" in dray.seed() and dray.status()["last_note_at"] == before


@pytest.mark.slow
def test_withdraw_all_takes_only_what_the_caller_queued(office):
    ivy, dray = office.hire("ivy"), office.hire(jobs=[{"name": "mail", "at": "0 0 1 1 *", "say": "Check it"}])
    office.start()
    office.run("stop", "--all", "--now", "--wait")
    office.stop()
    office.make_due("dray", "job mail")
    office.start()
    office.run("post", "--to", "dray", "--wake", "Look")
    own = dray.queue("From the owner")
    ivy.run("send", "--queue", "dray", "From ivy")
    until(lambda: len(dray.status()["inbox"]) == 4)
    assert office.json("withdraw", "dray", "--all")["withdrawn"] == [own]
    assert sorted(message["by"] for message in dray.status()["inbox"]) == ["agent", "board", "job"]


def test_a_name_matches_in_any_case(office):
    dray = office.running()
    dray.wait(receipt="verified")
    with (office.home / "board/board.md").open("a") as board:
        board.write("\n## 2026-01-01 10:00:00 +00:00 [ivy] To Dray: the rota has changed\n")
        board.write("\n## 2026-01-01 11:00:00 +00:00 [ivy] Lunch is late\n")
    seed = office.run("seed", "DRAY").stdout
    assert "yours first" in seed and seed.index("the rota") < seed.index("Lunch")
    assert "the rota has changed" in office.run("board", "--to", "dRaY").stdout


def test_a_stray_key_holds_no_message_up_and_is_kept(office):
    dray = office.running(habits={"raw": True})
    with Seat(office, "dray") as seat:
        seat.sees(">")
        seat.types("q")
        seat.sees("> q")
    dray.queue("mail")
    until(lambda: dray.heard("done", "mail"))
    until(lambda: dray.screen().rstrip().endswith("> q"))
    assert dray.heard()[1:] == ["mail"] and dray.is_green()
