"""Prompts, question dialogs and plans, answered through the real harnesses' hooks."""

import re
import time

import pytest

from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.timeout(400)


def waiting(dray, after=0):
    """The id of the request that waits, once its hook does."""

    def found():
        incident = dray.incidents().get("blocked")
        return incident and incident["id"] > after and "shiftlog answer" in incident["message"] and incident

    return until(found, "a request")["id"]


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_request_is_decided_from_afar(office, model, hire, harness):
    dray = hire(harness, hooks=True)
    if harness == "codex":  # in place of the person's review
        office.config["agents"]["dray"]["command"].append("--dangerously-bypass-hook-trust")
        office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    ran, command = dray.repo.path / "ran", "echo once | tee -a ran"
    model.script["Go on"] = [("risk", command), ("say", "Over.")]

    dray.queue("Go on")
    first = waiting(dray)
    assert dray.incidents()["blocked"]["request"]["input"]["command"] == command
    for chat in ("dray", "ivy"):
        assert (
            "only the owner"
            in office.run("answer", first, "--allow", env={"SHIFTLOG_AGENT": chat}, code=2).stderr
        )
    office.run("answer", first, "--allow")
    until(ran.exists)

    dray.queue("Go on")
    second = waiting(dray, first)
    office.run("answer", first, "--allow", code=1)
    office.run("answer", second, "--deny", "Not on a Sunday")
    until(lambda: "Not on a Sunday" in model.heard())
    said = lambda: [(one["by"], one["text"]) for one in office.json("history", "dray")["events"]]  # noqa: E731
    until(lambda: ("owner", "Not on a Sunday") in said())
    assert said().count(("owner", "Not on a Sunday")) == 1 and ran.read_text() == "once\n"

    model.script["Twice"] = [("risk", command), ("risk", command), ("say", "Over.")]
    dray.queue("Twice")
    third = waiting(dray, second)
    with Seat(office, "dray") as seat:  # the person answers first, and the same prompt comes again
        seat.sees("Do you want to proceed?" if harness == "claude" else "Would you like to run")
        seat_at = time.time()
        until(
            lambda: seat.read() and dray.chat().look_once().since(seat_at) > 2
        )  # a fresh prompt ignores keys
        seat.types("\r")
        until(lambda: seat.read() and dray.incidents().get("blocked", {}).get("id", 0) > third)
        office.run("answer", third, "--allow", code=1)
        until(lambda: seat.read() and dray.status()["activity"] == "blocked" and ran.stat().st_size > 5)
        assert ran.read_text() == "once\n" * 2


def test_claudes_question_and_plan_are_answered_from_afar(office, model, hire):
    dray = hire("claude")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    options = [{"label": label, "description": label} for label in ("Teal", "Red")]
    question = {"question": "Which colour?", "header": "Colour", "options": options, "multiSelect": False}
    ask = ("call", ("AskUserQuestion", {"questions": [question]}))
    model.script["Choose"] = [ask, ("call", ("EnterPlanMode", {})), ("say", "Planning.")]
    dray.queue("Choose")
    office.run("answer", first := waiting(dray), "2")
    until(lambda: "Planning." in dray.screen())
    plan_file = re.search(r"/[\w/.-]+/plans/[\w-]+\.md", model.heard())[0]
    model.script["Show the plan"] = [("write", plan_file), ("call", ("ExitPlanMode", {})), ("say", "Chosen.")]
    dray.queue("Show the plan")
    second = waiting(dray, first)
    assert "plan: draft" in dray.incidents()["blocked"]["message"]
    office.run("answer", second, "--allow")
    until(lambda: "Chosen." in dray.screen())
    assert "| Red" in office.run("history", "dray").stdout

    model.script["Once more"] = [ask, ("say", "Chosen.")]
    dray.configure(flush_timeout="2s", recover_notes=False)
    dray.queue("Once more")
    waiting(dray, second)
    dray.hand_over()
    assert [(item["text"], item["choices"]) for item in office.json("agenda")["items"]] == [
        ("Which colour?", ["Teal", "Red"])
    ]
