"""Jobs, and the budget that holds them back."""

import itertools
import os
import signal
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


def results(agent, key="last_result"):
    return {one["name"]: one[key] for one in agent.status()["jobs"]}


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
    until(lambda: [message["sender"] for message in dray.status()["inbox"]] == ["inbox"])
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
        job("gone", only_if=["sh", "no-such.sh"]),
        job("dies", only_if=[sys.executable, "-c", "1/0"]),
    ]
    dray = office.running(jobs=jobs)
    bring_on(office, 5)
    missed = dict.fromkeys(("broken", "gone", "dies"), "missed")
    until(lambda: results(dray, "outcome") == {"yes": "done", "no": "not-needed"} | missed)
    assert given(dray) == ["Do yes."] and results(dray)["yes"] == "delivered"
    until(lambda: len(office.alerts("job-missed")) == 3)
    told = " ".join(alert["message"] for alert in office.alerts("job-missed"))
    assert "no-such.sh" in told and "ZeroDivisionError" in told
    dray.configure(jobs=jobs[:2])
    assert dray.is_green()


def test_a_refused_job_is_tried_again_and_its_reply_is_shown_everywhere(office):
    signs = """ready = '^> $'\n[[signs]]\nactivity = "limited"\nscreen = 'Error: 429\\n> ?$'\n"""
    (office.root / "limits.toml").write_text(signs)
    dray = office.running(harness=str(office.root / "limits.toml"), jobs=[job("build")], habits={"raw": True})
    dray.habits(raw=True, refuses="429")
    bring_on(office, 1)
    until(lambda: results(dray, "outcome") == {"build": "refused"})
    dray.habits(raw=True, replies="The build is green.")
    until(lambda: results(dray, "outcome") == {"build": "done"})
    assert "Do build." in dray.heard()[-1] and dray.is_green()
    for words in (["status", "dray"], ["digest"]):
        assert "is done: The build is green." in " ".join(office.run(*words).stdout.split())
    assert 'shiftlog_jobs{agent="dray",outcome="done"} 1.0' in office.run("metrics").stdout


def test_a_job_whose_chat_is_killed_is_cut_off(office):
    dray = office.running(jobs=[job("build", say="work")], habits={"works_on_jobs": True})
    bring_on(office, 1)
    until(lambda: results(dray, "outcome") == {"build": "running"})
    os.kill(dray.wait(activity="busy")["pid"], signal.SIGKILL)
    dray.handover()
    assert results(dray, "outcome") == {"build": "cut-off"} and len(given(dray)) == 1
    assert "half done" in dray.incidents()["job-missed"]["message"]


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


def test_jobs_are_added_run_and_removed_by_command(office):
    dray = office.running(habits={"raw": True, "replies": "No mail."})
    before = (office.home / "shiftlog.toml").read_bytes()
    line = "0 8 * * 1-5 /usr/bin/check-mail"
    assert "first five fields" in office.run("job", "add", "m", "--at", line, "--say", "Look", code=2).stderr
    assert (office.home / "shiftlog.toml").read_bytes() == before
    office.run("job", "add", "mail", "--at", "0 0 1 1 *", "--say", "Look", "--notify")
    assert office.json("schedule")["jobs"][0]["name"] == "mail"
    office.run("job", "run", "mail")
    until(lambda: office.alerts("job-done"))
    assert [(one["outcome"], one["reply"]) for one in office.json("job", "list")["jobs"]] == [
        ("done", "No mail.")
    ]
    office.run("job", "remove", "mail")
    assert dray.status()["jobs"] == [] and "no job" in office.run("job", "run", "mail", code=1).stderr
