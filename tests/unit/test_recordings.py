"""The profiles and the transcript readers, on what the real harnesses showed and wrote."""

import json
from pathlib import Path

import pytest

from shiftlog import data
from shiftlog.harness import profile, signs
from shiftlog.history import loose_ends
from support import transcripts

RECORDINGS = Path(__file__).parents[1] / "recordings"
HARNESSES = ["claude", "codex", "gemini"]
SCREENS = {
    f"{harness}, {name}": (harness, recorded)
    for harness in HARNESSES
    for name, recorded in json.loads((RECORDINGS / harness / "screens.json").read_text()).items()
}


def activity(harness, showing):
    sign = signs.first_that_holds(profile.load(data.folder("agents") / f"profiles/{harness}.toml"), showing)
    return sign.activity if sign else "idle" if showing.prompt else "unknown"


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen_reads_as_what_the_chat_was_doing(name):
    harness, recorded = SCREENS[name]
    assert activity(harness, signs.Showing(**recorded["showing"])) == recorded["activity"]


@pytest.mark.parametrize("name", [name for name in SCREENS if name.startswith("claude")])
def test_claude_reads_the_same_with_its_hooks_turned_off(name):
    harness, recorded = SCREENS[name]
    assert activity(harness, signs.Showing(**recorded["showing"] | {"event": ""})) == recorded["activity"]


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_transcript_gives_the_messages_the_replies_each_outcome_and_the_context(harness):
    books = transcripts.account_of(harness, RECORDINGS / harness / "transcript.jsonl")
    left = loose_ends.tie_up(books, 0.0, "touch approved? 1. Yes", keeps_background=False)
    said = [(event.by, event.text) for event in books.events if event.kind != "action"]
    assert said.index(("owner", "Settle up")) + 1 == said.index(("agent", "Mailed."))
    assert said.index(("owner", "hello")) < said.index(("owner", "hello, take your time"))
    actions = [event for event in books.events if event.kind == "action" and event.is_work]
    assert [event.outcome for event in actions] == ["done", "failed", "done", "not-run"]
    assert actions[0].output == "fine" and "MSG-4471" in actions[2].output
    assert [item.kind for item in left] == ["request", "prompt"] and books.account.context == 1010
