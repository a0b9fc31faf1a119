"""The profiles and the transcript readers, on what the real harnesses showed and wrote."""

import json
from pathlib import Path

import pytest

from shiftlog import data
from shiftlog.harness import profile, signs
from shiftlog.harness.transcript import Transcript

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
def test_a_transcript_gives_the_requests_the_replies_and_the_context(harness):
    transcript = Transcript(str(RECORDINGS / harness / "transcript.jsonl"), harness, 100).catch_up()
    steps = [(step.kind, step.text) for step in transcript.steps]
    assert steps.index(("asked", "hello")) < steps.index(("asked", "hello, take your time"))
    assert ("said", "That is all for now.") in steps
    assert transcript.latest.read + transcript.latest.written == 1010
