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
from support.book import Project
from support.office import SHIFTLOG, alive, until

COMMANDS_AND_KEYS = """
import contextlib, io, json
from shiftlog.book.sources import Boundaries
from shiftlog.cli import book, main
from shiftlog.config import extras, keys, schema
from shiftlog.harness import profile
helps = {}
verbs = ["service install", "service uninstall", "service print", *(f"book {name}" for name in book.COMMANDS)]
for command in [*main.BY_NAME, *verbs]:
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        main.main([*command.split(), "--help"])
    helps[command] = shown.getvalue()
kinds = [schema.Config, schema.Agent, schema.Alerts, extras.Extra, profile.Profile, profile.Sign, Boundaries]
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
    from shiftlog.book.records.sources import Boundaries
    from shiftlog.cli.main import main
    from shiftlog.config import alerts, extras, keys, schema

    def flags(text):
        usage = text.partition("\n\n")[0]
        choices = ",".join(re.findall(r"\{([\w,]+)\}", usage)).split(",")
        return {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage), *filter(None, choices)}

    helps, old_keys = json.loads(release.evaluate(COMMANDS_AND_KEYS))
    for command, old_help in helps.items():
        try:
            code = main([*command.split(), "--help"])
        except SystemExit as exit:
            code = exit.code
        assert code == 0 and flags(old_help) <= flags(capsys.readouterr().out), command
    kinds = [
        schema.Config,
        schema.Agent,
        alerts.Alerts,
        extras.Extra,
        profile.Profile,
        profile.Sign,
        Boundaries,
    ]
    for kind in kinds:
        assert set(old_keys[kind.__name__]) <= dict(keys.keys_of(kind)).keys()
    assert len(helps) > 50


def test_its_config_and_profiles_still_load(release, tmp_path):
    sample = release.evaluate("from shiftlog.config import edit; print(edit.sample())")
    with_every_default = re.sub(r"(?m)^# (\w+ = (?!\.\.\.))", r"\1", sample)
    config = load.parse(with_every_default + '[agents.a]\ncwd = "/"', Home(tmp_path))
    assert config.agents["a"].seed_budget == 8000
    assert load.parse((release.source / "agents/examples/office.toml").read_text(), Home(tmp_path)).agents
    assert len([profile.load(path) for path in (release.source / "agents/profiles").iterdir()]) == 4


@pytest.mark.timeout(400)
def test_a_home_that_it_wrote_and_the_chats_that_it_runs(office, release):
    """One agent is at rest, one was forced, one is stopped, and one is in the middle of a handover."""
    office.command = release.command
    old_profile = str(release.source / "agents/profiles/generic.toml")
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

    # The new command meets the old daemon.
    office.command = SHIFTLOG
    status = office.json("status")
    assert (status["daemon"]["version"], status["daemon"]["answering"]) == ("0.1.0", True)
    assert {incident["kind"] for incident in status["incidents"]} == {"forced", "outdated"}
    assert "Restart it" in office.run("send", "--queue", "calm", "hello", code=1).stderr
    office.run("start", "calm", "--wait")
    assert office.sql("PRAGMA user_version") == [(1,)]

    same = [["audit"], ["notes", "calm"], ["board"], ["schedule", "calm"], ["peek", "calm"], ["reload"]]
    same += [["book", "show", decision], ["book", "list"], ["book", "search", "fridays"], ["book", "brief"]]
    alike = [["status"], ["seed", "calm"], ["doctor", "--no-test-alert"], ["report"], ["start", "calm"]]

    def answers():
        return [office.json(*words, cwd=calm.repo.path, code=None) for words in (*same, *alike)]

    def metrics():
        return {
            line.rpartition(" ")[0] for line in office.run("metrics").stdout.splitlines() if line[0] != "#"
        }

    office.command = release.command
    until(lambda: all(agent.status()["memory_bytes"] for agent in (calm, forced, midway)))
    before, old_metrics, pids = (
        answers(),
        metrics(),
        [agent.status()["pid"] for agent in (calm, forced, midway)],
    )
    office.stop(signal.SIGKILL)
    office.sql("INSERT INTO alerts VALUES (99, ?, 'calm', 'crashed', 'It was never sent.', 0)", time.time())
    office.command = SHIFTLOG
    office.start()
    calm.settled()
    for words, old, new in zip((*same, *alike), before, answers(), strict=True):
        assert lacking(old, new, values=words in same) == [], words
    assert old_metrics <= metrics()
    assert [agent.status()["pid"] for agent in (calm, forced, midway)] == pids
    assert stopped.status()["state"] == "stopped" and list(forced.incidents()) == ["forced"]
    until(lambda: office.alerts("crashed"))
    assert [alert["kind"] for alert in office.alerts()] == ["forced", "crashed"]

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
    office.command = release.command
    old = office.running("old", notes=notes)
    old.wait(receipt="verified")
    office.stop()
    del office.config["agents"]["old"]
    new = office.hire("new", notes=notes, has_notes=False)
    office.command = SHIFTLOG
    office.start()
    new.wait(receipt="verified")
    text = new.notes.read_text()
    assert text.index("[old] notes of shift 1") < text.rindex("Pick-up code")
