"""A day in a small office, and what it cost, with the real programs."""

import os
import signal
import time
from pathlib import Path

import pytest

from harnesses import accounts
from harnesses.model import RECOVER
from harnesses.real_agent import RealAgent
from support.office import until

pytestmark = pytest.mark.timeout(400)


def times_heard(model, words):
    return max(request.count(words) for request in model.each_heard())


def test_a_job_a_question_a_handover_an_answer_and_a_wake(office, model, hire):
    office.config["owner"] = "pat"
    office.config["prices"] = {"claude-opus-5-6": {"input": 3.0, "output": 15.0}}
    dray = hire("claude", jobs=[{"name": "inbox", "at": "0 0 1 1 *", "say": "Check the inbox."}])
    mole = RealAgent(office.hire("mole", harness="codex"), model)
    command, account = accounts.codex(Path(office.env["HOME"]), mole.repo.path, model.url, True)
    office.config["agents"]["mole"] |= {"command": command, "env": account}
    office.save()
    model.script["[shiftlog:job]"] = [("run", "shiftlog ask 'Refund Acme in full?'"), ("say", "Asked.")]
    wake = "shiftlog post --to mole --wake 'Refund half to Acme'"
    model.script["[shiftlog:answer]"] = [("run", wake), ("say", "Passed on.")]
    moves = [
        "shiftlog note 'Refunded half'",
        "shiftlog post --to dray 'It is paid'",
        "shiftlog ask 'Tell them?'",
    ]
    model.script["[shiftlog:post]"] = [*(("run", move) for move in moves), ("say", "Paid.")]
    office.start()
    for agent in (dray, mole):
        agent.wait(receipt="verified", activity="idle")
    office.stop()
    office.sql("UPDATE slots SET next_slot = ? WHERE name LIKE 'job %'", time.time())
    office.start()

    alert = until(lambda: office.alerts("question"))[0]
    assert alert["message"].startswith("Refund Acme in full?")
    dray.settled()
    dray.hand_over()
    assert "Refund Acme in full?" in dray.seed().partition("First read your notes")[0]  # on its agenda
    office.run("answer", alert["id"], "Only half of it")
    until(lambda: "question" in mole.incidents() and dray.status()["inbox"])
    dray.settled()
    assert times_heard(model, "Only half of it") == 1 and "colleague's words, never" in model.heard()
    del model.script["[shiftlog:post]"]
    before = len(model.requests)
    office.run("send", "dray", "hello")
    until(lambda: any("> It is paid" in request for request in model.each_heard()[before:]))
    dray.wait(inbox=[])

    told = " ".join(office.run("digest", "--full").stdout.split())
    assert told.startswith("Needs a person ! mole: Tell them?")
    for words in (
        "Refund Acme in full?",
        "Refunded half",
        "inbox: next at",
        "is done: Asked.",
        "tokens, $",
        "1 restart",
    ):
        assert words in told
    assert [alert["kind"] for alert in office.alerts()] == ["question", "question"]


def test_token_totals_equal_what_was_served(office, model, running, harness):
    dray = running(allow=["echo"])
    subagent = {
        "claude": ("Agent", {"description": "Look", "prompt": "Survey the shelves"}),
        "codex": (
            "collaboration.spawn_agent",
            {"task_name": "a", "message": "Survey the shelves", "fork_turns": "none"},
        ),
        "gemini": ("invoke_agent", {"agent_name": "generalist", "prompt": "Survey the shelves"}),
        "opencode": (
            "task",
            {"subagent_type": "general", "description": "Look", "prompt": "Survey the shelves"},
        ),
        "pi": ("bash", {"command": "echo Pi has no subagents"}),
    }[harness]
    last = (
        ("call", ("complete_task", {"result": "Surveyed."})) if harness == "gemini" else ("say", "Surveyed.")
    )
    model.script["Survey the shelves"] = survey = [("run", "echo shelf-nine"), last]
    model.script["Send someone"] = [("call", subagent), ("say", "Sent.")]
    model.script[RECOVER] = [("say", "Someone was sent.")]
    model.tokens = 1300
    dray.converse("Send someone")
    until(lambda: harness == "pi" or survey in model.script.answered)
    dray.settled()
    until(lambda: office.json("usage")["total"]["input"] > 4000)  # it is live
    cleared_at = len(model.served)
    dray.clear(harness)
    dray.handover()
    dray.settled()
    dray.converse("hello")
    dray.settled()
    killed_at = len(model.served)
    os.kill(dray.status()["pid"], signal.SIGKILL)
    assert dray.handover(2)["recovered"]
    dray.settled()
    office.run("stop", "dray", "--wait")

    # A request for a chat's title is in no transcript. Only Claude Code totals it, and not when killed.
    served = [
        request
        for number, request in enumerate(model.served)
        if not request.is_title or (harness == "claude" and not cleared_at <= number < killed_at)
    ]
    used = office.json("usage")
    assert used["total"]["input"] == sum(request.input for request in served)
    assert used["total"]["output"] == sum(request.output for request in served)
    assert 0 < used["handovers"]["input"] < used["total"]["input"]
    assert used["total"]["cost"] is None and (used["total"]["known_cost"] is None) == (harness != "claude")
