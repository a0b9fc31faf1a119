"""A shift's settings are frozen, and a notes file never has two chats."""

import pytest

from support.office import alive, until

pytestmark = pytest.mark.slow


@pytest.mark.exhaustive
@pytest.mark.parametrize("new_file", ["is missing", "is a copy", "was moved there", "has other notes"])
def test_notes_that_are_changed_under_a_live_chat(office, new_file):
    dray = office.running()
    dray.wait(receipt="verified")
    old, new = dray.notes, office.root / "elsewhere/notes.md"
    new.parent.mkdir()
    if new_file == "was moved there":
        old.rename(new)
    elif new_file != "is missing":
        new.write_text(old.read_text() if new_file == "is a copy" else "## 2026-01-01 09:00 Something else\n")
    dray.configure(notes=str(new))
    dray.tell("sh shiftlog note after the reload")
    office.stop()
    office.start()
    assert "notes changed after" in dray.status()["remarks"][0]
    dray.restart()
    assert dray.handover()["notes"] == "written" and str(new) in dray.seeds()[1]
    text = new.read_text()
    assert text.count("after the reload") == text.count("notes of shift 1") == 1
    assert text.count("Old entry") == (new_file != "has other notes")
    until(dray.is_green)


def test_a_profile_that_is_changed_under_a_live_chat(office):
    mine = office.root / "mine.toml"
    mine.write_text("ready = '> $'")
    dray = office.running(harness=str(mine))
    mine.write_text("ready = 'never shown'")
    office.stop()
    office.start()
    dray.tell("hello")
    assert "harness changed after" in dray.settled()["remarks"][0]


@pytest.mark.parametrize("daemon", ["stays", "is restarted"])
def test_an_agent_that_is_removed_and_put_back_during_its_handover(office, daemon):
    dray = office.running(habits={"on_request": "work-then-write"})
    keys = office.config["agents"].pop("dray")
    office.save()
    office.run("reload")
    until(dray.requests)
    assert "being handed over" in office.json("status", "--check")["remarks"][0]
    office.config["agents"]["dray"] = keys
    office.save()
    if daemon == "stays":
        assert office.json("reload")["added"] == ["dray"]
    else:
        office.stop()
        office.start()
    (dray.folder / "finished").touch()
    assert dray.handover()["notes"] == "written" and dray.settled()["shift"] == 2


@pytest.mark.parametrize("daemon", ["stays", "is restarted"])
def test_a_renamed_agent_waits_for_the_chat_that_has_its_notes(office, daemon):
    notes = str(office.root / "desk/notes.md")
    old = office.running("old", notes=notes, habits={"on_request": "work-then-write"})
    pid = old.wait(receipt="verified")["pid"]
    del office.config["agents"]["old"]
    new = office.hire("new", notes=notes, has_notes=False)
    if daemon == "stays":
        office.run("reload")
    else:
        office.stop()
        assert "left the config" in office.json("status", "--check", code=1)["warnings"][0]
        office.start()
    until(lambda: "waiting for old's chat" in new.incidents().get("no-chat", {}).get("message", ""))
    assert new.heard("start") == [] and alive(pid)
    (old.folder / "finished").touch()
    new.wait(receipt="verified")
    text = new.notes.read_text()
    assert not alive(pid) and text.index("notes of shift 1") < text.rindex("Pick-up code")


def test_two_agents_that_swap_notes_do_not_wait_for_each_other(office):
    ann, bob = office.hire("ann"), office.running("bob")
    for agent, other in ((ann, bob), (bob, ann)):
        agent.wait(receipt="verified")
        office.config["agents"][agent.name]["notes"] = str(other.notes)
    office.save()
    office.run("reload")
    ann.restart()
    assert (ann.handover()["reason"], bob.handover()["reason"]) == ("manual", "settings")
