"""A year of a job's slots, through the journal and the inbox."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from shiftlog.config import load
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult
from shiftlog.supervisor.timed import jobs


def configured(tmp_path, text):
    return load.parse(text + '\n[agents.ivy]\ncwd = "/"', Home(tmp_path))


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Australia/Lord_Howe"])
@pytest.mark.parametrize("at", ["01:30", "02:15", "0 8 * * mon-fri"])
def test_each_slot_of_a_year_is_queued_once(tmp_path, zone, at):
    config = configured(
        tmp_path, f'timezone = "{zone}"\n[defaults]\njobs = [{{name = "j", at = "{at}", say = "Go"}}]'
    )
    start, steps, days = datetime(2027, 1, 1, tzinfo=ZoneInfo(zone)), random.Random(1), []
    now = before = start.timestamp()
    with Journal(tmp_path / "journal.db", own=True) as journal:
        while now < start.replace(year=2028).timestamp():
            (planned,) = jobs.plan(config, journal, now, clock_was_set_back=now < before)
            for _ in range(2):  # as when the scheduler and a review both find it due
                jobs.serve(config, journal, planned, now)
            for message in journal.inbox.messages("ivy", 1):
                days.append(message.excerpt.partition("due at ")[2][:10])
                journal.inbox.end(message.id, DeliveryResult.DELIVERED, now)
            before, now = now, now + 3600 * steps.choice([11, 11, 7, 0.1, -3])
    year = [start + timedelta(days=day) for day in range(365)]
    assert days == [f"{day:%Y-%m-%d}" for day in year if "fri" not in at or day.weekday() < 5][: len(days)]
    assert len(days) >= (260 if "fri" in at else 364)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[defaults]\njobs = [{name = "a", at = "08:00"}]', "say: this key is missing"),
        ('[defaults]\njobs = [{name = "a", at = "25:00", say = "x"}]', "not a time of day"),
        ('[defaults]\njobs = [{name = "a", at = "8am", say = "x", onlyif = "y"}]', 'Did you mean "only_if"'),
        (
            '[defaults]\njobs = [{name = "a", at = "8am", say = "x"}, {name = "a", at = "9am", say = "y"}]',
            "two jobs",
        ),
        ('[defaults]\njobs = ["check the inbox"]', "expected a table"),
        ('[defaults]\ndaily_tokens = "lots"', "not a number of tokens"),
        ('[alerts]\nquiet_hours = "22:00"', "not two times of day"),
        ('[alerts]\nchannels = [{url = "ntfy://a", kinds = ["questions"]}]', 'Did you mean "question"'),
        ("[prices.gemini-2.5-pro]\ninput = 1", "needs quotes"),
        ('[prices.m]\ninput = "$3"', "expected a number"),
        ('owner = "Ivy"', "an agent has this name"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        configured(tmp_path, text)
