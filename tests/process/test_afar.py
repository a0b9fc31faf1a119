"""Requests, replies and news for an owner who is not at the terminal."""

import json
import shlex
import time

import pytest

from support.office import until

pytestmark = pytest.mark.slow


def ask_leave(office, dray, after=0, **given):
    """Have the chat run its hook as Codex does, and return the incident."""
    event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": given}
    (office.root / "event.json").write_text(json.dumps(event))
    files = [shlex.quote(str(office.root / name)) for name in ("event.json", "decided")]
    dray.queue(f"sh echo; shiftlog hook --hides-dialog < {files[0]} >> {files[1]}")
    return until(lambda: (one := dray.incidents().get("blocked")) and one["id"] > after and one)


def decided(office):
    lines = (office.root / "decided").read_text().splitlines()
    return [json.loads(line)["hookSpecificOutput"]["decision"] for line in lines]


def test_a_decision_is_for_one_request(office):
    dray = office.running(habits={"raw": True})
    first = ask_leave(office, dray, command="rm -r build", description="Tidy up")
    assert until(lambda: office.alerts("blocked"))[0]["message"].split("\n")[:3] == [
        "It asks to use Bash: rm -r build",
        "command: rm -r build",
        "description: Tidy up",
    ]
    assert "--allow" in office.run("answer", first["id"], "yes", code=2).stderr
    office.stop()
    office.run("answer", first["id"], "--allow")
    assert "no longer waiting" in office.run("answer", first["id"], "--allow", code=1).stderr
    office.start()

    second = ask_leave(office, dray, first["id"], command="x" * 3001)
    assert "no request" in office.run("answer", first["id"], "--allow", code=1).stderr
    assert "cannot be shown whole" in office.run("answer", second["id"], "--allow", code=2).stderr
    office.run("answer", second["id"], "--deny", "Too long for me")
    until(lambda: "| Too long for me" in office.run("history", "dray").stdout)

    third = ask_leave(office, dray, second["id"], command="ls")
    office.run("stop", "dray", "--now", "--wait")
    office.run("answer", third["id"], "--allow", code=1)
    assert [decision["behavior"] for decision in decided(office)] == ["allow", "deny"]


def test_replies_and_news_reach_the_owner(office):
    job = {"name": "build", "at": "0 0 1 1 *", "say": "Report", "notify": True}
    dray = office.running(habits={"raw": True, "replies": "All green."}, jobs=[job])
    assert office.json("send", "--wait", "dray", "How is the build?")["reply"] == "All green."
    office.stop()
    office.run("send", "--wait", "dray", "Hello?", code=3)
    office.sql("UPDATE slots SET next_slot = ? WHERE name = 'job build'", time.time())
    dray.run("post", "--to", "owner", "--fyi", "The invoices went out")
    office.start()
    assert until(lambda: office.alerts("job-done"))[0]["message"] == 'The job "build" is done:\nAll green.'
    assert [alert["message"] for alert in office.alerts("fyi")] == ["The invoices went out"]
    assert dray.is_green() and office.json("agenda")["items"] == []


def test_an_alert_that_is_refused_is_shortened_or_passed_over(office):
    script = (
        'read -r a; case "$a" in *poison*) exit 1;; esac; [ ${#a} -lt 900 ] && printf "%s\\n" "$a" >> "$0"'
    )
    office.config["alerts"]["command"] = ["sh", "-c", script, str(office.root / "alerts.jsonl")]
    dray = office.running()
    for text in ("long " * 300, "poison", "last"):
        dray.run("post", "--to", "owner", "--fyi", text)
    until(lambda: len(office.alerts()) == 2)
    dray.run("post", "--to", "owner", "--fyi", "after")
    shortened, *rest = (alert["message"] for alert in until(lambda: office.alerts()[2:] and office.alerts()))
    assert "Cut short" in shortened and rest == ["last", "after"]
