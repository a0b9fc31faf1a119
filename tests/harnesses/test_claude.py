"""Real Claude Code, against the stand-in."""

import json

import pytest

from shiftlog.home import Home
from shiftlog.terminal.client import HolderClient
from support.office import until
from support.seat import Seat


def test_two_handovers_with_no_permission_prompt(office, model, hire):
    dray = hire("claude")
    dray.notes.with_name("instructions.md").write_text("You look after the pricing deck.")
    private = office.root / "private.txt"
    private.write_text("PRIVATE-CONTENT")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    for day in (1, 2):
        office.run("send", "dray", "hello")
        dray.repo.commit(f"Day {day}: see @{private}", {f"day{day}.txt": f"@{private}\n"})
        dray.restart()
        row = dray.handover(day)
        assert (row["notes"], row["stop"], row["request_delivered"]) == ("written", "clean", True)
        assert row["found"].endswith("commits; it's $fine")
        dray.settled()
        assert f"Day {day}: see" in json.dumps(model.requests[-3:])

    assert [entry["text"] for entry in office.json("notes", "dray")["entries"][1:]] == [
        "End of shift\n### Done: `all` of it, for $5"
    ] * 2
    assert "PRIVATE-CONTENT" not in model.heard()
    assert "You look after the pricing deck." in model.heard() and "Catch-up for dray" in model.heard()
    assert office.sql("SELECT * FROM incidents WHERE alert_turn") == []

    office.run("send", "dray", f"hello @{private} thanks")  # the control: undefused, it does attach
    until(lambda: "PRIVATE-CONTENT" in model.heard())


def test_the_trust_dialog_waits_for_a_person(office, model, hire):
    dray = hire("claude", trusted=False)
    office.start()
    dray.wait(state="starting", activity="blocked")
    office.run("send", "dray", "hello", code=1)
    assert {"login": "ok", "trust": "warning"}.items() <= checks(office).items()
    with Seat(office, "dray") as seat:
        seat.sees("❯ No, exit")
        until(lambda: seat.types("\x1b[B") or "❯ Yes, I trust" in seat.read() + dray.screen())
        seat.types("\r")
        dray.wait(receipt="verified", activity="idle")
    assert {"trust": "ok", "other chats": "ok"}.items() <= checks(office).items()


def checks(office):
    return {check["check"]: check["result"] for check in office.json("doctor")["checks"]}


def test_an_idle_chat_is_not_woken(office, model, hire):
    dray = hire("claude")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.schedule(dray)
    assert dray.handover()["notes"] == "not-needed"
    assert "about to be closed" not in model.heard()


def test_a_shell_command_that_was_stashed_comes_back(office, model, hire):
    dray = hire("claude")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    with Seat(office, "dray") as seat:
        seat.sees("all for now")
        seat.types("!")
        seat.sees("for shell mode")
        seat.types("touch drafted")
        seat.sees("touch drafted")
    for text in ("hello once", "hello twice"):
        office.run("send", "dray", text)
        until(lambda text=text: text in model.heard())
        box = until(lambda: (box := dray.chat().look_once().box).draft and box, patience=15)
        assert (box.draft, box.in_shell_mode) == ("!touch drafted", True)
    assert dray.hand_over()["draft"] == "!touch drafted" and not (dray.repo.path / "drafted").exists()


def test_a_lost_first_message_is_sent_again(office, model, hire):
    dray = hire("claude", receipt_timeout="4s")
    wrapper = office.root / "drops-the-seed"
    wrapper.write_text('#!/bin/bash\nshift; exec claude "$@"\n')
    wrapper.chmod(0o755)
    office.config["agents"]["dray"]["command"][:1] = [str(wrapper), "{seed}"]
    office.save()
    office.start()
    until(lambda: "your first message did not arrive" in model.heard())
    dray.wait(state="running")


@pytest.mark.parametrize("harness", ["claude", "codex", "pi"])
def test_a_reminder_goes_through_a_hook(office, model, hire, harness):
    dray = hire(harness, remind_after="off", hooks=True)
    if harness == "codex":  # in place of the person's review
        office.config["agents"]["dray"]["command"].append("--dangerously-bypass-hook-trust")
        office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.answering.clear()
    office.run("send", "dray", "hello for a long while")
    until(lambda: "hello for a long while" in model.heard())
    dray.wait(activity="busy")
    # Only now, or the hook of the message above could carry the reminder.
    dray.configure(remind_after="2s")
    until(lambda: list(office.home.glob("state/agents/dray/hook-mail/*.waiting")))
    model.answering.set()
    assert [message["kind"] for message in dray.settled()["inbox"]] == ["note"]
    assert "a good deal" not in model.heard()  # an idle chat is not woken for it
    office.run("send", "dray", "hello again")
    until(lambda: "a good deal" in model.heard())
    dray.wait(inbox=[])
    assert not [
        name for name in HolderClient(Home(office.home), "dray").status().written if name.startswith("note")
    ]


def test_its_own_commit_comes_first(office, model, hire):
    dray = hire("claude", seed_budget=3000)
    office.config["agents"]["dray"]["command"] += ["--allowedTools", "Bash(git commit *)"]
    office.save()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.run("send", "dray", 'RUN<git commit --allow-empty -m "My own work">')
    until(lambda: dray.repo.git("log", "--oneline", check=False))
    for n in range(40):
        dray.repo.commit(f"A colleague's change {n}")
    seed = until(lambda: "Commits of yours" in (text := office.run("seed", "dray").stdout) and text)
    assert seed.index("Tester: My own work") < seed.index("change 39") and "change 0\n" not in seed


def test_a_compaction_that_the_harness_begins_is_not_put_off(office, model, hire):
    dray = hire("claude")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    model.tokens = 990_000
    dray.converse("Read the whole archive")
    model.tokens = 1000
    office.run("send", "dray", "hello")
    until(lambda: "compacted the chat" in office.run("history", "dray").stdout)
    assert "put_off" not in (office.home / "state/agents/dray/events.jsonl").read_text()
    assert dray.handovers() == []
