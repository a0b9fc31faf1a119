"""Moments as people write them."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from shiftlog.times import timetable, when

LONDON = ZoneInfo("Europe/London")


def at(iso):
    return datetime.fromisoformat(iso).timestamp()


def taken(written, now="2026-10-06T14:00+01:00", **how):  # a Tuesday
    return when.in_words(when.read(written, LONDON, at(now), **how), LONDON)


@pytest.mark.parametrize(
    "written, back, ahead",
    [
        ("tuesday", "Tue 2026-10-06 00:00", "Tue 2026-10-13 00:00"),
        ("Tues 3pm", "Tue 2026-09-29 15:00", "Tue 2026-10-06 15:00"),
        ("6pm", "Mon 2026-10-05 18:00", "Tue 2026-10-06 18:00"),
        ("noon", "Tue 2026-10-06 12:00", "Wed 2026-10-07 12:00"),
        ("fri 6:30 pm", "Fri 2026-10-02 18:30", "Fri 2026-10-09 18:30"),
        ("2w", "Tue 2026-09-22 14:00", "Tue 2026-10-20 14:00"),
        ("Feb 29th", "Thu 2024-02-29 00:00", "Tue 2028-02-29 00:00"),
    ],
)
def test_what_names_no_side_is_the_nearest_on_the_side_asked_for(written, back, ahead):
    assert (taken(written, ahead=False), taken(written, ahead=True)) == (back, ahead)


@pytest.mark.parametrize(
    "moment, spellings",
    [
        ("Tue 2026-10-06 14:00", ["now", "today 2pm", "Tue 2026-10-06 14:00", "2026-10-06T13:00Z"]),
        ("Tue 2026-10-06 14:00", ["2026-10-06 15:00:00 +02:00", "6 Oct 2026, 13:00 UTC"]),
        ("Mon 2026-10-05 00:00", ["yesterday", "last monday", "2026-10-05", "20261005"]),
        ("Wed 2026-10-07 09:00", ["tomorrow 9:00", "tomorrow at 9am", "9 a.m. tomorrow", "in 19 hours"]),
        ("Tue 2026-10-13 00:00", ["next tuesday"]),
        ("Sat 2026-10-03 14:00", ["3 days ago", "2 days and 24 hrs ago"]),
    ],
)
def test_the_rest_mean_the_same_on_either_side(moment, spellings):
    assert {taken(written, ahead=ahead) for written in spellings for ahead in (False, True)} == {moment}


@pytest.mark.parametrize("ahead", [False, True])
def test_only_a_day_with_no_time_has_an_end(ahead):
    assert taken("tuesday", ahead=ahead, end_of_day=True) == "Wed 2026-10-07 00:00"
    assert taken("today 0:00", ahead=ahead, end_of_day=True) == "Tue 2026-10-06 00:00"


def test_when_the_clocks_change():
    assert taken("tomorrow 9:00", "2026-10-24T09:00+01:00", ahead=True) == "Sun 2026-10-25 09:00"
    assert taken("today", "2026-10-25T09:00Z", ahead=True, end_of_day=True) == "Mon 2026-10-26 00:00"
    assert taken("1:30", "2026-03-28T23:00Z", ahead=True) == "Sun 2026-03-29 02:30"
    between_the_two = at("2026-10-25T01:10Z")
    assert when.read("1:30", LONDON, between_the_two, ahead=True) == at("2026-10-25T01:30Z")
    assert when.read("1:30", LONDON, between_the_two, ahead=False) == at("2026-10-25T00:30Z")


@pytest.mark.parametrize(
    "written",
    [
        *("", "6", "10/5", "25:00", "13pm", "5 months", "next", "next week", "friday midnight", "tomorrow 9"),
        *("2026-02-30", "31 feb", "mon 2026-10-06", "in 3d ago", "6pm 7pm", "9999-12-31", "0001-01-01"),
    ],
)
def test_nothing_is_guessed(written):
    for ahead in (False, True):
        with pytest.raises(ValueError, match="is not a time"):
            taken(written, ahead=ahead, end_of_day=True)


def test_the_config_reads_the_same_times_of_day():
    assert timetable.read(["noon", "6:30 p.m."]) == ("0 0 12 * * *", "0 30 18 * * *")
    assert when.time_of_day("midnight") == time(0)
