"""Real chats whose turns are refused, that are suspended, or that the last release started."""

import json

import pytest

from harnesses.accounts import KEY
from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.timeout(400)


@pytest.mark.parametrize(
    "harness", ["claude", "codex", "opencode", "pi"]
)  # Gemini drops a message that was refused
def test_a_history_that_fails_every_turn_is_cured_by_one_handover(office, model, running, harness):
    dray = running()
    model.refuses = lambda body, _: "request" if "POISON" in json.dumps(body) else None
    office.run("send", "dray", "hello POISON")
    until(lambda: "failing" in dray.incidents())
    assert dray.handover()["reason"] == "failing"
    until(lambda: "failing" not in dray.incidents())
    assert office.alerts("failing") == [] and len(dray.handovers()) == 1


def test_turns_that_fail_in_a_new_chat_too_are_urgent(office, model, running, harness):
    dray = running()
    model.refuses = "request"
    office.run("send", "dray", "hello")
    (alert,) = until(lambda: office.alerts("failing"), patience=120)
    assert alert["severity"] == "urgent" and "processed" in alert["message"]
    assert [row["reason"] for row in dray.handovers()] == ["failing"] and not dray.is_green()


@pytest.mark.parametrize(
    "harness", ["claude", "codex", "opencode", "pi"]
)  # Gemini takes it for a limit, and retries
def test_an_account_with_no_credit(office, model, running, harness):
    dray = running()
    model.refuses = "credit"
    office.run("send", "dray", "hello")
    assert until(lambda: office.alerts("out-of-credit"))[0]["severity"] == "urgent"
    assert not dray.is_green() and dray.handovers() == []


def test_a_key_that_is_mended_in_the_env_file(office, model, hire):
    env_file = office.root / "keys"
    env_file.write_text("ANTHROPIC_AUTH_TOKEN=dummy-first-token\n")
    dray = hire("claude", env_file=str(env_file), env={"CLAUDE_CODE_MAX_RETRIES": "2"})
    del office.config["agents"]["dray"]["env"]["ANTHROPIC_API_KEY"]
    office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.refuses = lambda _, headers: None if "second" in headers.get("authorization", KEY) else "key"
    office.run("send", "dray", "hello")
    until(lambda: office.alerts("logged-out"))
    env_file.write_text("ANTHROPIC_AUTH_TOKEN=dummy-second-token\n")
    assert dray.handover()["reason"] == "settings"
    until(lambda: "logged-out" not in dray.incidents())
    assert len(dray.handovers()) == 1


@pytest.mark.parametrize("harness", ["claude", "codex"])  # to Gemini, Ctrl-Z means undo
def test_a_chat_comes_back_after_ctrl_z_and_takes_its_mail(office, model, running):
    dray = running()
    with Seat(office, "dray") as seat:
        seat.sees("That is all for now")
        before = len(seat.output)
        seat.types("\x1a")
        until(lambda: seat.read() is not None and len(seat.output) > before)
    dray.queue("hello after the pause")
    until(lambda: "hello after the pause" in model.heard())
    dray.wait(inbox=[], activity="idle")
    assert max(json.dumps(request).count("hello after the pause") for request in model.requests) == 1


@pytest.mark.parametrize("harness", ["claude", "gemini"])
def test_a_seed_that_a_key_brings_back_is_no_draft(office, model, running, harness):
    """To Gemini, one Ctrl-Z is undo, and a second suspends it."""
    dray = running()
    for number, keys in enumerate(["\x1a", "\x1b[A" * 2] if harness == "gemini" else ["\x1b[A"]):
        with Seat(office, "dray") as seat:
            seat.sees("That is all for now")
            seat.types(keys)
            until(lambda: seat.read() and dray.chat().look_once().box.is_recalled, patience=10)
        office.run("send", "dray", f"hello {number}")
        until(lambda: dray.chat().look_once().at_rest)
        assert (
            f"hello {number}" in office.run("history", "dray").stdout and dray.chat().look_once().box.is_empty
        )
    said = [event["text"] for event in office.json("history", "dray")["events"] if event["kind"] == "message"]
    assert said[1:] == [f"hello {each}" for each in range(number + 1)]
    if harness == "gemini":
        with Seat(office, "dray") as seat:
            seat.sees("That is all for now")
            seat.types("\x1a")
            seat.sees("again to suspend")
            seat.types("\x1a")
            until(lambda: seat.read() and not dray.chat().look_once().can_type)
        dray.queue("hello after the pause")
        until(lambda: "hello after the pause" in model.heard(), patience=20)


def test_a_chat_that_the_release_started_is_adopted_with_its_hooks(office, model, hire, release):
    upgrade = release.take_over(office)
    dray = hire("claude")
    office.start()
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    office.stop()
    upgrade()
    office.start()
    assert dray.settled()["pid"] == pid
    model.refuses = "credit"
    dray.queue("hello")
    dray.wait(activity="out-of-credit")
    model.refuses = None
    dray.restart()
    assert (dray.handover()["notes"], dray.handover()["stop"]) == ("written", "clean")
