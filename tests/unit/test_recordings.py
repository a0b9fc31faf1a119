"""The profiles and the transcript readers, on what the real harnesses showed and wrote."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiftlog import bundled
from shiftlog.harness import box, profile, signs
from shiftlog.history import loose_ends
from support import transcripts

RECORDINGS = Path(__file__).parents[1] / "recordings"
HARNESSES = ["claude", "codex", "gemini", "opencode", "pi"]
SCREENS = {
    f"{harness}, {name}": (harness, recorded)
    for harness in HARNESSES
    for name, recorded in json.loads((RECORDINGS / harness / "screens.json").read_text()).items()
}


def activity(harness, showing):
    sign = signs.first_that_holds(
        profile.load(bundled.folder("agents") / f"profiles/{harness}.toml"), showing
    )
    return sign.activity if sign else "idle" if showing.prompt else "unknown"


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen_reads_as_what_the_chat_was_doing(name):
    harness, recorded = SCREENS[name]
    assert activity(harness, signs.Showing(**recorded["showing"])) == recorded["activity"]


@pytest.mark.parametrize("name", [name for name in SCREENS if name.startswith("claude")])
def test_claude_reads_the_same_with_its_hooks_turned_off(name):
    harness, recorded = SCREENS[name]
    assert activity(harness, signs.Showing(**recorded["showing"] | {"event": ""})) == recorded["activity"]


# Every line that any harness showed, in any state, and the words of the signs that were not recorded.
LOOK_ALIKES = sorted(
    {line for _, recorded in SCREENS.values() for line in recorded["showing"]["screen"].split("\n")}
    | {
        "Do you want to deploy?\n1. Yes\n2. No\nEnter to confirm",
        "❯ 1. Stop and wait for limit to reset",
        "⎿  Please run /login · You've hit your session limit",
        "Sign in with ChatGPT",
        "2 background terminals running · 1 Background process",
        "│ Usage limit reached │ How would you like to authenticate",
        "Cooling down... Retrying (Attempt 2/10) (esc to cancel, 4s)",
        "✕ [API Error: 429 RESOURCE_EXHAUSTED]",
        "• Reconnecting... 1/5 (0s • esc to interrupt)\n└ Unexpected status 401",
    }
)
REPLY = "That is all for now."
replies = st.lists(st.sampled_from(LOOK_ALIKES) | st.text(max_size=30), min_size=1, max_size=12).map(
    "\n".join
)


@pytest.mark.parametrize("name", SCREENS)
@settings(max_examples=40)
@given(reply=replies, deaf=st.booleans())
def test_no_reply_changes_what_a_screen_reads_as(name, reply, deaf):
    """A harness indents a reply's lines. With `deaf`, its hooks and its status file say nothing."""
    harness, recorded = SCREENS[name]
    showing = signs.Showing(**recorded["showing"] | ({"event": "", "status": ""} if deaf else {}))
    indented = reply.replace("\n", "\n  ")
    bullet = {"claude": "●", "codex": "•", "gemini": "✦"}.get(harness, " ")
    first_message = re.search(r"(?m)^(❯|›| >) ", showing.screen)
    own_part = showing.screen[first_message.start() if bullet != " " else 0 :]
    screen = f"  {indented}\n\n{bullet} {indented}\n\n{own_part.replace(REPLY, indented)}"
    rules = profile.load(bundled.folder("agents") / f"profiles/{harness}.toml")
    assert signs.first_that_holds(rules, showing._replace(screen=screen)) == signs.first_that_holds(
        rules, showing
    )


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_transcript_gives_the_messages_the_replies_each_outcome_and_the_context(harness):
    builder = transcripts.account_of(harness, RECORDINGS / harness / "transcript.jsonl")
    left = loose_ends.tie_up(builder, 0.0, "touch approved? 1. Yes", keeps_background=False)
    said = [(event.by, event.text) for event in builder.events if event.kind != "action"]
    assert said.index(("owner", "Settle up")) + 1 == said.index(("agent", "Mailed."))
    assert said.index(("owner", "hello")) < said.index(("owner", "hello, take your time"))
    actions = [event for event in builder.events if event.kind == "action" and event.is_work]
    assert [event.outcome for event in actions] == ["done", "failed", "done", "not-run"]
    assert actions[0].output == "fine" and "MSG-4471" in actions[2].output
    assert [item.kind for item in left] == ["request", "prompt"] and builder.conversation.context == 1010


@pytest.mark.parametrize("mode", ["Shell", "Build · a model"])
def test_opencodes_empty_box_shows_its_mode_though_no_key_of_a_persons_waits(mode):
    opencode = profile.load(bundled.folder("agents") / "profiles/opencode.toml")
    status = SimpleNamespace(unsent="", kept={}, written={})
    seen = box.read(opencode, opencode.ready, status, "Done.\n  ┃\n  ┃  ", f"\n  ┃\n  ┃  {mode}\n  ╹▀▀▀\n")
    assert seen.is_empty and seen.in_shell_mode == (mode == "Shell")
