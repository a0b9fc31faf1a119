"""What was written against the release keeps working, and what it stored opens whole."""

import json
import re
import signal
import subprocess
import time

import pytest

from shiftlog.config import load
from shiftlog.harness import profile
from shiftlog.home import Home
from support import transcripts
from support.book import Project
from support.office import alive, until
from support.transcripts import replied, said

pytestmark = pytest.mark.slow
COMMANDS_AND_KEYS = """
import contextlib, io, json
from shiftlog.book.records.sources import Boundaries
from shiftlog.cli import commands, main
from shiftlog.cli.commands import book
from shiftlog.config import alerts, extras, jobs, keys, prices, schema
from shiftlog.harness import profile

names = [name for group in commands.COMMANDS.values() for name in group]
names += [f"book {name}" for group in book.COMMANDS.values() for name in group]
helps = {}
for command in [*names, "service install", "service restart", "service uninstall", "service print"]:
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        main.main([*command.split(), "--help"])
    helps[command] = shown.getvalue()
kinds = [schema.Config, schema.Agent, alerts.Alerts, alerts.ChannelKeys, extras.Extra, jobs.Job, prices.Price]
kinds += [profile.Profile, profile.Sign, profile.Events, Boundaries]
print(json.dumps([helps, {kind.__name__: [name for name, _ in keys.keys_of(kind)] for kind in kinds}]))
"""


def lacking(old, new, path="", values=True):
    """The places where `new` does not have all that `old` has."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            place
            for key in old
            for place in (
                lacking(old[key], new[key], f"{path}.{key}", values) if key in new else [f"{path}.{key}"]
            )
        ]
    if isinstance(old, list) and isinstance(new, list) and (len(old) == len(new) or not values):
        pairs = zip(old, new, strict=False)
        return [place for was, now in pairs for place in lacking(was, now, f"{path}[]", values)]
    return [f"{path}: {old!r} is now {new!r}"] if values and old != new else []


def test_every_command_flag_and_key_is_still_there(release, capsys):
    def flags(text):
        usage = text.partition("\n\n")[0]
        choices = ",".join(re.findall(r"\{([\w,]+)\}", usage)).split(",")
        return {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage), *filter(None, choices)}

    helps, old_keys = json.loads(release.evaluate(COMMANDS_AND_KEYS))
    exec(COMMANDS_AND_KEYS, {})
    new_helps, new_keys = json.loads(capsys.readouterr().out)
    assert {command: flags(text) - flags(new_helps[command]) for command, text in helps.items()} == {
        command: set() for command in helps
    }
    assert [key for kind, keys in old_keys.items() for key in keys if key not in new_keys[kind]] == []
    assert len(helps) > 60


@pytest.mark.parametrize("which", ["first_release", "release"])
def test_its_config_and_profiles_still_load(request, which, tmp_path):
    release = request.getfixturevalue(which)
    sample = release.evaluate("from shiftlog.config import edit; print(edit.sample())")
    with_every_default = re.sub(r"(?m)^# (\w+ = (?!\.\.\.))", r"\1", sample)
    config = load.parse(with_every_default + '[agents.a]\ncwd = "/"', Home(tmp_path))
    assert config.agents["a"].flush_timeout == 300
    assert load.parse((release.source / "agents/examples/office.toml").read_text(), Home(tmp_path)).agents
    assert len([profile.load(path) for path in (release.source / "agents/profiles").iterdir()]) == 4


@pytest.mark.timeout(400)
@pytest.mark.parametrize("which", ["first_release", "release"])
def test_a_home_that_it_wrote_and_the_chats_that_it_runs(request, office, which):
    """One agent is at rest, one was forced, one is stopped, and one is in the middle of a handover."""
    release = request.getfixturevalue(which)
    upgrade = release.take_over(office)
    old_profile = str(release.source / "agents/profiles/generic.toml")
    office.config["defaults"]["max_memory"] = "4GB"  # or it is measured only once a minute
    calm = office.hire("calm", harness=old_profile, restart_at="0 0 1 1 *")
    forced = office.hire("forced", habits={"on_request": "ignore"}, flush_timeout="1s")
    stopped, midway = office.hire("stopped"), office.hire("midway", habits={"on_request": "work-then-write"})
    book = Project(office, "work/calm")
    decision = book.add("decision", "Ship on Fridays", "--pinned")
    office.start()
    for agent in (calm, forced, stopped, midway):
        agent.wait(receipt="verified", activity="idle")
    calm.repo.commit("Before the upgrade")
    office.run("post", "--to", "calm", "An old post")
    office.run("restart", "calm", "forced", "--wait")
    office.run("stop", "stopped", "--wait")
    office.run("restart", "midway")
    for agent in (calm, forced):
        agent.handover()
        agent.settled()
    until(
        lambda: midway.handovers() and midway.handovers()[0]["request_delivered"] and office.alerts("forced")
    )

    same = [["audit"], ["notes", "calm"], ["board"], ["schedule", "calm"], ["peek", "calm"], ["reload"]]
    same += [["book", "show", decision], ["book", "list"], ["book", "search", "fridays"], ["book", "brief"]]
    alike = [["status"], ["seed", "calm"], ["doctor", "--no-test-alert"], ["report"], ["start", "calm"]]

    def answers():
        return [office.json(*words, cwd=calm.repo.path, code=None) for words in (*same, *alike)]

    def metrics():
        return {
            line.rpartition(" ")[0] for line in office.run("metrics").stdout.splitlines() if line[0] != "#"
        }

    until(lambda: all(agent.status()["memory_bytes"] for agent in (calm, forced, midway)))
    before, old_metrics, pids = (
        answers(),
        metrics(),
        [agent.status()["pid"] for agent in (calm, forced, midway)],
    )
    office.stop(signal.SIGKILL)
    if unsent := ["crashed"] * (which == "first_release"):
        office.sql(
            "INSERT INTO alerts VALUES (99, ?, 'calm', 'crashed', 'It was never sent.', 0)", time.time()
        )
    upgrade()
    office.start()
    calm.settled()
    for words, old, new in zip((*same, *alike), before, answers(), strict=True):
        assert lacking(old, new, values=words in same) == [], words
    assert old_metrics <= metrics()
    assert [agent.status()["pid"] for agent in (calm, forced, midway)] == pids
    assert stopped.status()["state"] == "stopped" and list(forced.incidents()) == ["forced"]
    until(lambda: len(office.alerts()) > len(unsent))
    assert [alert["kind"] for alert in office.alerts()] == ["forced", *unsent]

    (midway.folder / "finished").touch()
    assert (midway.handover()["notes"], len(midway.requests())) == ("written", 1)

    hook = {
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Do we ship on Fridays?",
        "cwd": str(calm.repo.path),
    }
    env = office.env | {"SHIFTLOG_AGENT": "calm"}  # as its old hooks file calls it
    subprocess.run(
        [office.home / "state/bin/shiftlog", "hook"], input=json.dumps(hook).encode(), env=env, check=True
    )
    assert "UserPromptSubmit" in (office.home / "state/agents/calm/events.jsonl").read_text()
    calm.queue("hello from the new release")
    until(lambda: calm.heard(start="hello from"))
    forced.habits()
    forced.configure(flush_timeout="5m")
    office.run("restart", "calm", "forced", "stopped", "--wait")
    assert [agent.handover(2)["notes"] for agent in (calm, forced)] == ["written", "written"]
    assert not any(map(alive, pids)) and stopped.handover()["reason"] == "stop"
    assert until(lambda: office.alerts("cleared"))[0]["clears"] == "forced"
    office.run("status", "--check")


def test_an_agent_renamed_during_the_upgrade_waits_for_its_old_chat(office, release):
    notes = str(office.root / "shared-notes/notes.md")
    upgrade = release.take_over(office)
    old = office.running("old", notes=notes)
    old.wait(receipt="verified")
    office.stop()
    del office.config["agents"]["old"]
    new = office.hire("new", notes=notes, has_notes=False)
    upgrade()
    office.start()
    new.wait(receipt="verified")
    text = new.notes.read_text()
    assert text.index("[old] notes of shift 1") < text.rindex("Pick-up code")


def test_its_waiting_messages_its_history_and_its_backup_open_whole(office, release):
    upgrade = release.take_over(office)
    office.config["owner"] = "pat"
    ivy = office.hire("ivy")
    dray = transcripts.hire(
        office, habits={"raw": True}, jobs=[{"name": "mail", "at": "0 0 1 1 *", "say": "Read it"}]
    )
    office.start()
    pid = dray.wait(receipt="verified", activity="idle")["pid"]
    transcripts.write(dray, [said("Pay the rent"), replied("Paid.")])
    until(lambda: "Paid." in office.run("history", "dray").stdout)
    dray.run("ask", "Which bank?")
    question = until(lambda: office.alerts("question"))[0]["id"]
    office.run("send", "dray", "work")
    dray.wait(activity="busy")
    dray.queue("From the owner")
    ivy.run("send", "--queue", "dray", "From ivy")
    office.run("send", "--queue", "dray", "From nobody", env={"SHIFTLOG_AGENT": "gone"})
    office.run("answer", question, "The old bank")
    office.run("backup", "old.zip")
    office.stop()
    office.sql("UPDATE jobs SET next_slot = ?", time.time())
    history = office.json("history", "dray")
    del history["events"][-1]["at"]  # of "work", which no transcript has: it is the time of asking

    upgrade()
    office.start()
    assert lacking(history, office.json("history", "dray")) == []
    waiting = until(lambda: len(inbox := dray.status()["inbox"]) == 5 and inbox)
    assert [message["by"] for message in waiting] == ["owner", "agent", "unknown", "owner", "job"]
    (dray.folder / "finished").touch()
    assert dray.wait(inbox=[], activity="idle")["pid"] == pid
    answer, owners, ivys, nobodys, job = dray.heard()[2:]
    assert "The old bank" in answer and owners == "From the owner" and job.endswith("Read it")
    assert 'colleague "ivy"' in ivys and "Nobody can tell" in nobodys
    transcripts.write(dray, [said(ivys), replied("Noted.")])
    dray.hand_over()
    assert "Owner:\n| Pay the rent" in dray.seed() and "(ivy):\n> From ivy" in dray.seed()

    moved = {"SHIFTLOG_HOME": str(office.root / "moved")}
    office.run("restore", "old.zip", env=moved)
    assert "Pay the rent" in office.run("history", "dray", env=moved).stdout
