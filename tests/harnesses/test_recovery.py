"""Recovered notes and `reopen`: a copy of the chat answers, runs nothing, and leaves the original alone."""

import os
import signal
import time

import pytest

from harnesses.model import ASKED_TO_RECOVER, RECOVER
from harnesses.real_agent import rows_of
from support.office import until
from support.seat import Seat


def work_then_kill(dray, model):
    model.script["Check the ledger"] = [("run", "echo balanced"), ("say", "It balances.")]
    dray.converse("Check the ledger")
    os.kill(dray.status()["pid"], signal.SIGKILL)


def test_a_crashed_chat_writes_its_notes_through_a_copy_that_can_run_nothing(office, model, running, harness):
    dray = running(allow=["echo", "touch"])
    proof = dray.repo.path / "ran"
    model.script["Try it"] = [("run", "touch ran"), ("say", "Tried.")]
    dray.converse("Try it")
    proof.unlink()  # so the user's rule does let the chat itself run it
    mail = ("mail", {"to": "kim@example.invalid"})
    model.script[RECOVER] = [
        ("run", "touch ran"),
        mail,
        ("say", "Done: the ledger balances.\n## Next: bill Kim"),
    ]
    model.answering_copies.clear()
    work_then_kill(dray, model)
    until(lambda: ASKED_TO_RECOVER in model.heard())
    assert "A copy of dray's last chat is being asked" in office.run("status", code=None).stdout
    transcript = dray.status()["last_handover"]["transcript"]
    original = rows_of(harness, transcript)
    model.answering_copies.set()

    handover = dray.handover()
    assert not proof.exists() and "MSG-4471" not in model.heard()
    rows = rows_of(harness, transcript)
    # A new Gemini chat adds a summary to the one before it, with or without shiftlog.
    assert rows[: len(original)] == original
    assert [row for row in rows[len(original) :] if harness != "gemini" or "$set" not in row] == []
    assert (handover["recovered"], handover["notes"], handover["stop"]) == (True, "none", "crashed")
    assert handover["gap_seconds"] > 3000 and dray.status()["last_note_at"] == handover["last_note_at"]
    assert "[dray (recovered)]" in dray.notes.read_text() and "Recovered notes" not in dray.seed()
    assert "Done: the ledger balances." in dray.notes.read_text()
    assert "It balances." in next(text for text in model.each_heard() if ASKED_TO_RECOVER in text)
    assert (
        "1 had notes recovered" in office.run("audit").stdout
        and "crashed, recovered" in office.run("status", code=None).stdout
    )


@pytest.mark.parametrize("how", ["hangs", "fails", "says nothing"])
def test_a_copy_that_gives_no_notes_costs_no_more_than_its_time(office, model, hire, how):
    dray = hire("claude", allow=["echo"], recover_timeout="15s")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.script[RECOVER] = [("say", " ")]
    if how == "hangs":
        model.answering_copies.clear()
    if how == "fails":
        model.refuses = lambda body, _: "request" if ASKED_TO_RECOVER in str(body["messages"]) else None
    work_then_kill(dray, model)
    handover = dray.handover()
    assert not handover["recovered"] and handover["not_recovered"]
    assert "recovered)" not in dray.notes.read_text() and "Check the ledger" in dray.seed()
    until(lambda: not any("--fork-session" in command for command in office.commands()))


def test_a_copy_that_fails_is_reported_in_the_services_words(model, running):
    dray = running(allow=["echo"])
    model.refuses = lambda body, _: "request" if ASKED_TO_RECOVER in str(body) else None
    work_then_kill(dray, model)
    assert dray.handover()["not_recovered"].endswith(" An image could not be processed.")


def test_reopen_disturbs_nothing_and_revives_no_timer_or_goal(office, model, running, harness):
    dray = running(recover_notes=False)
    timer = (
        "call",
        ("CronCreate", {"cron": "* * * * *", "prompt": "Tick from the timer", "recurring": True}),
    )
    model.script["The key is under the mat"] = [*[timer] * (harness == "claude"), ("say", "Understood.")]
    model.script["Where is the key"] = [("say", "Under the mat, as you said.")]
    dray.converse("The key is under the mat")
    if harness == "codex":
        model.answering.clear()
        office.run("send", "dray", "/goal Polish the brass")
        until(lambda: "Polish the brass" in model.heard())
    office.run("stop", "dray", "--now", "--wait")
    model.answering.set()
    transcript = dray.handovers()[-1]["transcript"]
    before = (rows_of(harness, transcript), dray.notes.read_bytes(), office.json("history", "dray"))
    model.requests.clear()

    with Seat(office, "dray", command="reopen") as seat:

        def ask(question, answer):
            seat.types(f"\x1b[200~{question}\x1b[201~")
            seat.sees(question)
            until(lambda: answer in seat.read() or seat.types("\r") or time.sleep(0.5))

        seat.sees("Understood")
        assert not model.requests
        ask("Where is the key?", "as you said")
        assert "The key is under the mat" in model.heard()
        if harness == "claude":
            model.script["List the timers"] = [("call", ("CronList", {})), ("say", "Listed.")]
            ask("List the timers", "Listed")
            assert "No such tool" in model.heard()
        else:
            assert sum("Where is the key" in text and '"tools"' in text for text in model.each_heard()) == 1
    assert (rows_of(harness, transcript), dray.notes.read_bytes(), office.json("history", "dray")) == before
