"""A harness is data. Also: transcripts, whose work is whose, and new versions."""

import re
import sys
import time
from pathlib import Path

import pytest

from support import transcripts
from support.office import FAKE_CHAT, until

pytestmark = pytest.mark.slow
GUIDE = Path(__file__).parents[2] / "docs/profiles.md"


@pytest.fixture
def my_chat(office):
    """The guide's own example, for a program that behaves as the guide says."""
    (office.home / "profiles").mkdir()
    profile = office.home / "profiles/mychat.toml"
    profile.write_text(re.search(r"(?s)```toml\n(.*?)```", GUIDE.read_text())[1])
    (office.root / "version").write_text("1.0")
    (office.root / "my-chat").write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec cat {office.root}/version\n'
        f'cp "$2" "{office.root}/rules"\n'
        f'exec {sys.executable} {FAKE_CHAT} "{office.root}/chats/$SHIFTLOG_AGENT" "$4"\n'
    )
    (office.root / "my-chat").chmod(0o755)
    office.env["PATH"] += f":{office.root}"

    def hire(name="dray", extra="", **keys):
        profile.write_text(extra + profile.read_text())
        agent = office.hire(name, harness="mychat", **keys)
        del office.config["agents"][name]["command"]
        office.save()
        return agent

    return hire


def test_a_harness_is_added_with_toml_alone(office, my_chat):
    dray = my_chat()
    office.start()
    dray.wait(receipt="verified", activity="idle")
    assert "[shiftlog:handover]" in (office.root / "rules").read_text()
    dray.tell("sh echo Out of credit until 09:00")
    dray.wait(activity="out-of-credit")
    dray.tell("hello")
    dray.restart()
    assert dray.handover()["notes"] == "written"
    dray.settled()
    office.run("send", "dray", "dialog")
    assert "installer" in dray.wait(activity="blocked")["question"]


def test_a_mistake_in_a_profile_is_named(office, my_chat):
    my_chat(extra="redy = 'x'\n")
    assert 'mychat.toml: redy: unknown key. Did you mean "ready"?' in office.run("run", code=2).stderr


def test_after_an_update_one_agent_goes_first(office, my_chat):
    agents = [my_chat(name) for name in "abc"]
    office.start()
    pids = [agent.wait(receipt="verified", activity="idle")["pid"] for agent in agents]
    (office.root / "version").write_text("2.0")
    for agent in agents:
        agent.habits(signs=False)
    office.run("restart", "--all")

    def waiting():
        return [agent for agent in agents if "trying my-chat 2.0 first" in (agent.status()["detail"] or "")]

    (first,) = until(lambda: [agent for agent in agents if len(agent.seeds()) == 2])
    first.settled()
    others = waiting()
    assert len(others) == 2 and all(
        agent.status()["pid"] in pids and not agent.requests() for agent in others
    )
    for agent in others:
        agent.habits()
    office.run(
        "pickup",
        re.findall(r"Pick-up code: (\w+)", first.notes.read_text())[-1],
        "fine",
        "--agent",
        first.name,
    )
    for agent in agents:
        agent.handover()


def tool(name, **given):
    return transcripts.called(name, name, **given)


def test_three_agents_in_one_checkout_each_see_their_own_work_first(office, my_chat):
    keys = {"cwd": str(office.root / "work/a"), "seed_budget": 4500, "flush_timeout": "1s"}
    extra = f'transcript_format = "claude"\ntranscripts = ["{office.root}/*.transcript"]\n'
    agents = [my_chat(name, extra * (name == "a"), habits={"on_request": "ignore"}, **keys) for name in "abc"]
    office.start()
    repo = agents[0].repo
    for agent in agents:
        agent.wait(receipt="verified")
        sha = repo.commit(f"Work of {agent.name}", at=time.time() - 60)
        (repo.path / f"{agent.name}.half").write_text("half\n")
        rows = transcripts.ran("make commit", f"[main {sha[:7]}] Work")
        transcripts.write(
            agent, ["{torn", {"type": "user"}, *rows, tool("Edit", file_path=f"{agent.name}.half")]
        )
    for n in range(60):
        repo.commit(f"A colleague's change {n}")
    office.run("restart", "--all", "--wait")
    for agent in agents:
        agent.handover()
        seed = agent.seeds()[1]
        assert f"Work of {agent.name}" in seed.partition("Other commits")[0] and "change 59" in seed
        assert (
            f"Uncommitted work:\n> {agent.name}.half (untracked) - you edited it" in seed
            and "Ran: make commit" in seed
        )


def test_with_an_unknown_transcript_format_the_history_has_what_was_sent(office, my_chat):
    extra = f'transcript_format = "from-the-future"\ntranscripts = ["{office.root}/*.transcript"]\n'
    dray = my_chat(extra=extra, habits={"on_request": "ignore"}, flush_timeout="1s")
    office.start()
    dray.settled()
    transcripts.write(dray, [])
    dray.repo.commit("Still here")
    dray.tell("sh echo half way through the @deck")
    dray.restart()
    dray.handover()
    for part in ("Still here", "| sh echo half way through the \\@deck"):
        assert part in dray.seeds()[1]


def test_a_sandbox_is_never_opened_to_the_whole_home(office):
    office.hire(harness="codex", notes=str(office.home / "notes.md"))
    assert "sandbox would be opened to all of" in office.run("doctor", code=1).stdout
