"""`rename` and `remove`."""

import json

import pytest

from shiftlog.config import edit
from shiftlog.text.decoding import decode
from support.office import until

pytestmark = pytest.mark.slow

WRITTEN = """# Our office
[agents.dray]  # the first
cwd = "/"
env = { A = "b" }

[[agents.dray.jobs]]
name = "x"

# About mole
[agents.mole]
cwd = "/dray"
"""


def follow(agent, name):
    agent.name = name
    return agent


def test_a_renamed_agent_keeps_all_that_it_knows(office):
    office.config["defaults"]["instructions"] = "told/{name}.md"
    (office.home / "told").mkdir()
    (office.home / "told/dray.md").write_text("Mind the shop.")
    dray = office.running(jobs=[{"name": "inbox", "at": "0 0 1 1 *", "say": "Look"}])
    dray.tell("the ferry leaves at nine")
    dray.hand_over()
    office.run("ask", "--agent", "dray", "Which ferry?")
    until(lambda: "question" in dray.incidents())
    assert office.json("recall", "ferry leaves")["hits"]
    office.run("rename", "dray", "ivy")
    ivy = follow(dray, "ivy")
    assert ivy.handover(2)["notes"] == "written" and list(ivy.incidents()) == ["question"]
    assert (
        "You were called dray" in ivy.seed() and "Mind the shop." in ivy.seed() and "moved" not in ivy.seed()
    )
    assert (
        "notes of shift 1" in office.run("read", "ivy").stdout and not (office.home / "agents/dray").exists()
    )
    hit = office.json("recall", "ferry leaves")["hits"][0]
    assert (hit["agent"], hit["source"]) == ("ivy", "history")
    assert [agent["name"] for agent in office.json("status")["agents"]] == ["ivy"]
    assert ivy.status()["jobs"][0]["next_at"] and ivy.heard("duplicate") == []


def test_its_tasks_and_instructions_get_the_new_name(office, book):
    office.hire()
    instructions = office.home / "agents/dray/instructions.md"
    instructions.write_text("You are Dray. Mind the ivy-clad shop.")
    ours, done, _ = (book.add("task", owner, "--owner", owner) for owner in ("dray", "dray", "mole"))
    book.run("close", done, "--reason", "Done", by="dray")
    assert "is now ivy's" in office.run("rename", "dray", "ivy").stdout
    assert (office.home / "agents/ivy/instructions.md").read_text() == "You are ivy. Mind the ivy-clad shop."
    assert book("show", ours)["owner"] == "ivy"
    assert "instructions" not in office.run("rename", "ivy", "fern").stdout


def test_refusals_change_nothing_and_a_rename_that_was_cut_off_is_finished(office):
    dray, _ = office.hire(), office.hire("mole")
    office.start()
    pid = dray.wait(receipt="verified")["pid"]
    for new, cause in (("mole", "already an agent"), ("MOLE", "only by case"), ("a/b", "will not do")):
        assert cause in office.run("rename", "dray", new, code=2).stderr
    office.stop()
    assert "must hand over first" in office.run("rename", "dray", "ivy", code=1).stderr
    assert dray.status()["pid"] == pid
    office.run("stop", "--all", "--now")
    office.run("rename", "mole", "m.2")

    record = {"version": 1, "old": "dray", "new": "ivy", "notes": str(dray.notes)}
    (office.home / "state/renaming.json").write_text(json.dumps(record))
    (office.home / "agents/dray").rename(office.home / "agents/ivy")
    office.start()
    office.run("start", "--all", "--wait")
    assert follow(dray, "ivy").handover() and "Old entry" in office.run("read", "m.2").stdout
    assert office.alerts("notes-lost") == []


def test_remove_hands_over_and_deletes_nothing(office):
    dray = office.running()
    assert str(dray.notes) in office.run("remove", "dray").stdout
    assert "notes of shift 1" in dray.notes.read_text() and dray.handovers()[0]["notes"] == "written"
    assert office.json("status", "--check")["agents"] == [] and office.processes() == []


@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_config_keeps_its_comments_and_encoding(saved):
    def encoded(source):
        return source.replace("\n", "\r\n").encode(saved)

    renamed = WRITTEN.replace("agents.dray", "agents.ivy")
    assert edit.with_agent_renamed(encoded(WRITTEN), "dray", "ivy") == encoded(renamed)
    removed = '# Our office\n# About mole\n[agents.mole]\ncwd = "/dray"\n'
    assert edit.with_agent_renamed(encoded(WRITTEN), "dray", None) == encoded(removed)


@pytest.mark.parametrize(
    "source", ['[agents]\ndray = { cwd = "/" }\n', 'agents.dray.cwd = "/"\nowner = "pat"\n']
)
def test_an_agent_with_no_heading_is_renamed_too(source):
    renamed = decode(edit.with_agent_renamed(source.encode(), "dray", "ivy"))
    assert "ivy" in renamed and "dray" not in renamed
