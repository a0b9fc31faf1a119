"""When slots fall."""

import asyncio
import random
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate, islice, pairwise
from zoneinfo import ZoneInfo

import pytest

from shiftlog.supervisor.checks.faults import Faults
from shiftlog.supervisor.timed.scheduler import Scheduler
from shiftlog.times import slots, timetable
from shiftlog.times.clock import Clock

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


def served(when, zone, moments):
    """The slots that come at each look at the clock, as the daemon's tracker takes them."""
    rules, cursor, before = timetable.read(when), slots.Cursor(), float("inf")
    for now in moments:
        cursor, before = slots.planned(cursor, rules, zone, now, afresh=now < before), now
        if cursor.is_due(now):
            come, cursor = slots.take_due(cursor, rules, zone, now)
            yield come


def test_sleep_and_clock_steps():
    day, six = 86400, datetime(2100, 1, 1, 6, tzinfo=UTC).timestamp()
    # On time; set back an hour; three days' sleep; a year ahead by mistake; put right.
    moments = [-60, 1, -3600, 1, 3 * day + 1, 368 * day + 1, 3 * day + 60, 4 * day + 1]
    heard = served("06:00", UTC, [six + moment for moment in moments])
    assert [((come[-1] - six) / day, len(come)) for come in heard] == [(0, 1), (3, 3), (368, 365), (4, 1)]


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Australia/Lord_Howe"])
@pytest.mark.parametrize("when", ["01:30", "02:15", "0 8 * * mon-fri"])
def test_each_slot_of_a_year_comes_once_on_a_clock_that_is_often_set_back(zone, when):
    start, dice = datetime(2027, 1, 1, tzinfo=ZoneInfo(zone)), random.Random(1)
    moments = accumulate(
        (3600 * dice.choice([11, 11, 7, 0.1, -3]) for _ in range(2200)), initial=start.timestamp()
    )
    days = [
        datetime.fromtimestamp(slot, start.tzinfo).date()
        for come in served(when, start.tzinfo, moments)
        for slot in come
    ]
    year = [start.date() + timedelta(days=day) for day in range(365)]
    wanted = [day for day in year if "fri" not in when or day.weekday() < 5]
    assert days[: len(wanted)] == wanted


@pytest.mark.parametrize("days", [-30, 3000])
def test_regular_work_goes_on_after_a_step_of_the_clock(monkeypatch, days):
    class Stepped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=days)

    async def live():
        runs = asyncio.Queue()
        scheduler = Scheduler(Faults(None, Clock(), pytest.fail))
        scheduler.every(0.01, "count", lambda: runs.put(None))
        await runs.get()
        for module in ("apscheduler.schedulers.base", "shiftlog.supervisor.timed.scheduler"):
            monkeypatch.setattr(f"{module}.datetime", Stepped)
        async with asyncio.timeout(60):
            counted = [await runs.get() for _ in range(10)]
        scheduler.stop()
        return len(counted) + runs.qsize()

    assert 10 <= asyncio.run(live()) < 100  # it neither stalls, nor makes up for the years


def test_a_job_that_is_due_as_the_scheduler_stops_logs_no_error(caplog):
    async def stop_at_once():
        scheduler = Scheduler(Faults(None, Clock(), pytest.fail))
        scheduler.every(60, "wait", asyncio.Event().wait)
        scheduler.stop()
        for _ in range(10):
            await asyncio.sleep(0)

    asyncio.run(stop_at_once())
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []
