"""Jobs: their slots, through the journal and the inbox, and mistakes in their config."""

import pytest

from shiftlog.config import load
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.journal.slots import of_job
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.supervisor.timed import jobs
from shiftlog.supervisor.timed.slot_tracker import DueSlots
from shiftlog.times.slots import Cursor


def configured(tmp_path, text):
    return load.parse(text + '\n[agents.ivy]\ncwd = "/"', Home(tmp_path))


def test_a_slot_that_is_served_twice_is_queued_once(tmp_path):
    config = configured(tmp_path, '[defaults]\njobs = [{name = "j", at = "08:00", say = "Go"}]')
    ivy, key = config.agent("ivy"), of_job("ivy", "j")
    with Journal(tmp_path / "journal.db", owner="pat") as journal:
        due = DueSlots([100.0], None, lambda: journal.slots.move(key, Cursor(), Cursor("", 200.0, 100.0)))
        jobs.serve(config, journal, ivy, ivy.jobs[0], due, 101)
        (message,) = journal.inbox.messages("ivy", 1)
        assert message.sender == Sender(Speaker.JOB, "j")
        journal.inbox.end(message.id, DeliveryResult.DELIVERED, 102)
        jobs.serve(config, journal, ivy, ivy.jobs[0], due, 103)
        assert journal.inbox.messages("ivy", 1) == []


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
