"""Slots, sleep, downtime, holds and queues."""

import time
from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from shiftlog.config import timetable
from shiftlog.shift.model import State
from shiftlog.supervisor import slots
from support.office import until

ZONES = ["America/New_York", "Europe/London", "Europe/Berlin", "Australia/Sydney", "America/Santiago"]


def coming(when, start, most, zone="UTC"):
    tz = ZoneInfo(zone)
    after = datetime.fromisoformat(start).replace(tzinfo=tz).timestamp()
    return [
        datetime.fromtimestamp(at, tz)
        for at in islice(slots.following(timetable.read(when), tz, after), most)
    ]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("when", ["00:00", "01:30", "02:30", "06:00"])
def test_a_year_of_slots_has_one_for_each_local_date(zone, when):
    year = coming(when, "2026-12-31T23:00", 365, zone)
    assert [slot.date() for slot in year] == [date(2027, 1, 1) + timedelta(days) for days in range(365)]
    assert sum(f"{slot:%H:%M}" != when for slot in year) <= 1  # the night that has no such time


@pytest.mark.parametrize("night", ["2027-03-14", "2027-11-07"])
def test_a_quarter_hourly_line_follows_real_time(night):
    found = coming("*/15 * * * *", night, 20, "America/New_York")
    assert {later.timestamp() - earlier.timestamp() for earlier, later in pairwise(found)} == {900}


@pytest.mark.parametrize(
    ("when", "days"),
    [
        ("0 9 * * 1-5", [1, 4, 5, 6, 7, 8, 11]),
        ("0 9 * * 7", [3, 10]),
        ("0 9 * * sun-thu", [3, 4, 5, 6, 7, 10]),
        ("0 9 * * fri-sun", [1, 2, 3, 8]),
        ("0 9 13 * fri", [1, 8, 13, 15]),
        ("0 9 */2 * fri", [1, 15, 29]),
        ("@weekly", [3, 10]),
        (["6am", "6:30 pm"], [1, 1, 2, 2]),
    ],
)
def test_cron_lines_mean_what_cron_means(when, days):
    assert [slot.day for slot in coming(when, "2027-01-01", len(days))] == days  # the 1st is a Friday


def test_the_schedule_command(office):
    office.config["timezone"] = "Europe/London"
    office.hire(restart_at="01:30")
    assert office.json("schedule", "dray", "--from", "2027-03-27", "--count", "3")["slots"] == [
        "2027-03-27T01:30:00+00:00",
        "2027-03-28T02:30:00+01:00",
        "2027-03-29T01:30:00+01:00",
    ]


def test_sleep_and_clock_steps(tmp_path):
    import asyncio

    from shiftlog.journal.store import Journal
    from shiftlog.supervisor.scheduler import SlotScheduler

    day, six, heard = 86400, datetime(2100, 1, 1, 6, tzinfo=UTC).timestamp(), []
    worker = SimpleNamespace(
        agent=SimpleNamespace(restart_at=timetable.read("06:00")), config=SimpleNamespace(zone=UTC)
    )
    runner = SimpleNamespace(name="dray", worker=worker, state=State())

    def dispatch(event):
        heard.append(((event.slot - six) / day, len(event.passed)))
        runner.state = State(last_slot=event.slot)

    async def live(*moments):
        with Journal(tmp_path / "journal.db", create=True) as journal:
            keeper = SlotScheduler({"dray": runner}, journal)
            for moment in moments:
                keeper.check(six + moment)
            keeper.stop()

    runner.dispatch = dispatch
    # On time; set back an hour; three days' sleep; a year ahead by mistake; put right.
    asyncio.run(live(-60, 1, -3600, 1, 3 * day + 1, 368 * day + 1, 3 * day + 60, 4 * day + 1))
    assert heard == [(0, 0), (3, 2), (368, 364), (4, 0)]


def test_a_weekend_of_downtime_is_one_handover(office):
    an_hour_ago = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    dray = office.running(restart_at=f"{an_hour_ago:%H:%M:%S}")
    office.stop()
    friday = an_hour_ago.timestamp() - 2 * 86400
    office.sql(
        "UPDATE agents SET next_slot = ?, state = json_set(state, '$.began_at', ?)", friday, friday - 60
    )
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
    office.schedule(dray, after=0)
    assert dray.wait(detail="it is on hold")["hold"]["reason"] == "training the model"
    assert "on hold until" in office.run("status").stdout and dray.handovers() == []
    office.run("hold", "--agent", "dray", "--release")
    assert dray.handover()["reason"] == "schedule"


def test_skip_idle_lets_a_slot_pass(office):
    dray = office.running(skip_idle=True)
    pid = dray.wait(receipt="verified")["pid"]
    office.schedule(dray, after=0)
    assert "skip_idle" in until(lambda: office.json("audit")["missed"])[0]["why"]
    assert dray.settled()["pid"] == pid
    dray.tell("hello")
    office.schedule(dray, after=0)
    assert dray.handover()["notes"] == "written"


def test_stop_until(office):
    dray = office.running()
    assert "in the past" in office.run("stop", "dray", "--until", "2020-01-01", code=2).stderr
    asked = time.time()
    office.run("stop", "dray", "--until", "4s")
    office.stop()
    office.start()
    row = dray.handover()
    assert row["reason"] == "stop" and datetime.fromisoformat(row["started_at"]).timestamp() >= asked + 4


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
