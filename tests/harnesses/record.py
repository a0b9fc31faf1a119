"""Records what the real harnesses show and write, for tests/unit. After a harness changes:

tests/harnesses/run -o python_files=record.py
"""

import json
from pathlib import Path

import pytest

from shiftlog.config.load import load
from shiftlog.harness import formats
from shiftlog.harness.chat import live_chat
from shiftlog.home import Home
from support.office import until

RECORDINGS = Path(__file__).parents[1] / "recordings"


@pytest.mark.timeout(900)
def test_record(office, model, running, harness):
    running(env={"CLAUDE_CODE_MAX_RETRIES": "2"})
    screens = {}
    office.stop()
    chat = live_chat(load(Home(office.home)), "dray")

    def record(name, activity, text):
        """`text` is what a person would go by, so the profile is not its own judge."""
        until(lambda: (seen := chat.look_once()).activity == activity and text in seen.screen)
        screens[name] = {"activity": activity, "showing": chat.look_once().showing._asdict()}

    office.run("send", "dray", "hello")
    record("after a turn", "idle", "hello")
    model.answering.clear()
    office.run("send", "dray", "hello, take your time")
    record("in a turn", "busy", "esc to")
    model.answering.set()
    record("after a long turn", "idle", "take your time")
    refusals = [("request", "failing", "processed")]
    if harness != "gemini":  # which goes on retrying, or asks for another key
        refusals += [
            ("key", "logged-out", "401"),
            ("credit", "out-of-credit", "billing"),
            ("limit", "limited", "429"),
        ]
    for refusal, activity, text in refusals:
        model.refuses = refusal
        until(lambda: chat.look_once().can_type, patience=300)
        office.run("send", "dray", f"hello, {refusal}")
        record(f"refused: {refusal}", activity, text)
    until(lambda: chat.look_once().can_type, patience=300)
    model.refuses = None
    office.run("send", "dray", "RISK<touch approved>")
    record("at a permission prompt", "blocked", "1. ")

    def anonymous(text):
        return text.replace(str(office.root), "/scratch").replace(str(office.root.parent), "/scratch")

    folder = RECORDINGS / harness
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "screens.json").write_text(anonymous(json.dumps(screens, indent=1, ensure_ascii=False)) + "\n")
    rows = Path(chat.follow_transcript(now=True).path).read_text().splitlines()
    read = formats.READERS[harness]
    kept = [row for row in rows if len(row) < 6000 and list(read(json.loads(row)))]  # not its own prompts
    (folder / "transcript.jsonl").write_text(anonymous("\n".join(kept)) + "\n")
