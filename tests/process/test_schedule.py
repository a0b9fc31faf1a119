"""Slots, sleep, downtime, holds and queues."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from support.office import until

pytestmark = pytest.mark.slow


def test_the_schedule_command(office):
    office.config["timezone"] = "Europe/London"
    office.hire(restart_at="01:30")
    assert office.json("schedule", "dray", "--from", "2027-03-27", "--count", "3")["slots"] == [
        "2027-03-27T01:30:00+00:00",
        "2027-03-28T02:30:00+01:00",
        "2027-03-29T01:30:00+01:00",
    ]


def test_a_weekend_of_downtime_is_one_handover(office):
    an_hour_ago = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    dray = office.running(restart_at=f"{an_hour_ago:%H:%M:%S}")
    office.stop()
    friday = an_hour_ago.timestamp() - 2 * 86400
    office.sql("UPDATE slots SET next_slot = ? WHERE name = 'restart'", friday)
    office.sql("UPDATE agents SET state = json_set(state, '$.chat.began_at', ?)", friday - 60)
    office.start()
    assert dray.handover()["reason"] == "schedule"
    audit = office.json("audit")
    assert len(audit["handovers"]) == 1
    assert [missed["why"] for missed in audit["missed"]] == ["the daemon was down or the machine asleep"] * 2
    assert "(2 slots, to" in " ".join(office.run("audit").stdout.split())


def test_a_hold_puts_off_a_scheduled_handover(office):
    dray = office.running(defer_limit="100ms")
    assert "limit of 24h" in office.run("hold", "--agent", "dray", "--for", "9d").stdout
    dray.tell("sh shiftlog hold --for 4h training the model")
    office.schedule(dray)
    assert dray.wait(detail="it is on hold")["hold"]["reason"] == "training the model"
    assert "on hold until" in office.run("status").stdout and dray.handovers() == []
    office.run("hold", "--agent", "dray", "--release")
    assert dray.handover()["reason"] == "schedule"


def test_skip_idle_lets_a_slot_pass(office):
    dray = office.running(skip_idle=True)
    pid = dray.wait(receipt="verified")["pid"]
    office.schedule(dray)
    assert "skip_idle" in until(lambda: office.json("audit")["missed"])[0]["why"]
    assert dray.settled()["pid"] == pid
    dray.tell("hello")
    office.schedule(dray)
    assert dray.handover()["notes"] == "written"


def test_stop_until(office):
    dray = office.running()
    assert "in the past" in office.run("stop", "dray", "--until", "2020-01-01", code=2).stderr
    asked = time.time()
    office.run("stop", "dray", "--until", "1h", "--wait")
    office.stop()
    ((resume_at,),) = office.sql("SELECT json_extract(state, '$.orders.resume_at') FROM agents")
    assert asked <= resume_at - 3600 <= time.time()
    soon = int(time.time()) + 4  # the hour is nearly over
    office.sql("UPDATE agents SET state = json_set(state, '$.orders.resume_at', ?)", float(soon))
    office.start()
    row = dray.handover()
    assert row["reason"] == "stop" and datetime.fromisoformat(row["started_at"]).timestamp() >= soon


def test_max_parallel(office):
    office.config["max_parallel"] = 2
    agents = [office.hire(f"a{n}", habits={"on_request": "work-then-write"}) for n in range(5)]
    office.start()
    for agent in agents:
        agent.settled()
    office.run("restart", "--all")
    until(lambda: sum(len(agent.requests()) for agent in agents) == 2)
    assert office.run("status").stdout.count("waiting its turn") == 3
    for agent in agents:
        (agent.folder / "finished").touch()
    rows = [agent.handover() for agent in agents]
    assert (
        max(sum(other["asked_at"] <= row["asked_at"] < other["started_at"] for other in rows) for row in rows)
        == 2
    )
