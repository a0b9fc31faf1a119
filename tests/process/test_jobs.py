"""Jobs, and the budget that holds them back."""

import itertools
import sys
import time
from pathlib import Path

import pytest

from support.office import until
from support.seat import Seat

pytestmark = pytest.mark.slow
DOOMED = [sys.executable, str(Path(__file__).parents[1] / "support/doomed_daemon.py")]


def job(name, **keys):
    return {"name": name, "at": "0 0 1 1 *", "say": f"Do {name}."} | keys


def bring_on(office, jobs, ago=0, command=None):
    """Restart the daemon with a slot of each job due."""
    until(
        lambda: (
            len(office.sql("SELECT 1 FROM slots WHERE name LIKE 'job %' AND next_slot > ?", time.time()))
            == jobs
        )
    )
    office.stop()
    office.sql("UPDATE slots SET next_slot = ? WHERE name LIKE 'job %'", time.time() - ago)
    office.start(command)


def given(agent):
    return [text.rpartition(": ")[2] for text in agent.heard(start="[shiftlog:job]")]


def results(agent):
    return {one["name"]: one["last_result"] for one in agent.status()["jobs"]}


def test_a_job_comes_at_its_time_and_is_shown(office):
    dray = office.running()
    at = time.strftime("%H:%M:%S", time.gmtime(time.time() + 12))
    dray.configure(jobs=[job("inbox", at=at)])
    until(lambda: results(dray) == {"inbox": "delivered"})
    assert given(dray) == ["Do inbox."]
    assert at in office.json("schedule", "dray")["jobs"][0]["slots"][0]
    assert all(
        "inbox" in office.run(*words).stdout
        for words in (["schedule", "dray"], ["status", "dray"], ["digest"])
    )


def test_slots_wait_through_a_dialog_and_become_one_or_expire(office):
    dray = office.running(jobs=[job("inbox"), job("late", expires="1s")])
    office.run("send", "dray", "dialog")
    dray.wait(activity="blocked")
    for _ in range(2):
        bring_on(office, 2)
    until(lambda: results(dray) == {"inbox": "waiting", "late": "expired"})
    assert [message["kind"] for message in dray.status()["inbox"]] == ["job"]
    assert '"late" expired' in dray.incidents()["job-missed"]["message"]
    with Seat(office, "dray") as seat:
        seat.sees("[y/N]")
        seat.types("n\r")
        dray.wait(inbox=[], activity="idle")
    assert given(dray) == ["Do inbox."] and len(office.alerts("job-missed")) == 1


def test_only_if(office):
    jobs = [
        job("yes", only_if="test -d .git"),
        job("no", only_if=["false"]),
        job("broken", only_if=["no-such"]),
    ]
    dray = office.running(jobs=jobs)
    bring_on(office, 3)
    until(lambda: results(dray) == {"yes": "delivered", "no": "skipped", "broken": "failed"})
    assert given(dray) == ["Do yes."] and "no-such" in dray.incidents()["job-missed"]["message"]
    dray.configure(jobs=jobs[:2])
    assert dray.is_green()


@pytest.mark.exhaustive
@pytest.mark.timeout(300)
def test_a_daemon_killed_at_each_step_gives_each_slot_once(office):
    dray = office.running(habits={"raw": True}, jobs=[job("inbox")])
    for step in itertools.count(1):
        bring_on(office, 1, command=[*DOOMED, "inbox", str(step), "at-once"])
        delivered = "SELECT 1 FROM inbox WHERE kind = 'job' AND outcome = 'delivered'"
        until(
            lambda step=step, sql=delivered: office.daemon.poll() is not None or len(office.sql(sql)) == step
        )
        was_killed = office.daemon.poll() is not None
        office.stop()
        office.start()
        until(
            lambda: office.sql("SELECT 1 FROM slots WHERE name LIKE 'job %' AND next_slot > ?", time.time())
        )
        dray.wait(inbox=[], activity="idle")
        assert len(given(dray)) == step
        if not was_killed:
            break
    assert step > 6


def test_past_its_daily_tokens_an_agent_gets_no_job_and_no_wake(office):
    dray = office.running(jobs=[job("inbox")], daily_tokens="1k")
    office.sql(
        "INSERT INTO usage VALUES ('dray', ?, 'm', '', 0, 900, 0, 0, 101, NULL)", time.time() // 900 * 900
    )
    bring_on(office, 1)
    office.run("post", "--to", "dray", "--wake", "Look")
    until(lambda: len(dray.status()["inbox"]) == 2)
    dray.queue("from the owner")
    until(lambda: dray.heard("done", "from the owner"))
    assert "1,001 tokens" in dray.incidents()["over-budget"]["message"] and len(dray.heard()) == 2
    office.sql("UPDATE usage SET at = at - 86400")  # tomorrow comes
    dray.wait(inbox=[])
    assert given(dray) == ["Do inbox."] and dray.is_green()
