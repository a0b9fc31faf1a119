"""Records what the real harnesses show and write, for tests/unit. After a harness changes:

tests/harnesses/run -o python_files=record.py
"""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from harnesses.real_agent import AT_WORK, rows_of
from shiftlog.config.load import load
from shiftlog.harness.chat import live_chat
from shiftlog.harness.transcripts.readers import READERS
from shiftlog.home import Home
from shiftlog.times.clock import Clock
from support.office import until

RECORDINGS = Path(__file__).parents[1] / "recordings"


@pytest.mark.timeout(900)
def test_record(office, model, running, harness):
    dray = running(env={"CLAUDE_CODE_MAX_RETRIES": "2"}, allow=["echo", "ls"])
    mail = ("mail", {"to": "kim@example.invalid"})
    model.script["Settle up"] = [("run", "echo fine"), ("run", "ls nowhere"), mail, ("say", "Mailed.")]
    dray.converse("Settle up")
    screens = {}
    office.stop()
    chat = live_chat(load(Home(office.home)), "dray", Clock())

    def record(name, activity, text):
        """`text` is what a person would go by, so the profile is not its own judge."""
        until(lambda: (seen := chat.look_once()).activity == activity and text in seen.screen)
        screens[name] = {"activity": activity, "showing": chat.look_once().showing._asdict()}

    office.run("send", "dray", "hello")
    record("after a turn", "idle", "hello")
    model.answering.clear()
    office.run("send", "dray", "hello, take your time")
    record("in a turn", "busy", AT_WORK[harness])
    model.answering.set()
    record("after a long turn", "idle", "take your time")
    refusals = [("request", "failing", "processed")]
    if harness != "gemini":  # which goes on retrying, or asks for another key
        refusals += [
            ("key", "logged-out", "401"),
            ("credit", "out-of-credit", "billing"),
            ("limit", "limited", "429"),
        ]
    if harness in ("opencode", "pi"):  # which show the service's words, and OpenCode retries the last two
        refusals[1:] = [("key", "logged-out", "not valid")]
        refusals += [("credit", "out-of-credit", "quota"), ("limit", "limited", "Too many")] * (
            harness == "pi"
        )
    for refusal, activity, text in refusals:
        model.refuses = refusal
        until(lambda: chat.look_once().can_type, patience=300)
        office.run("send", "dray", f"hello, {refusal}")
        record(f"refused: {refusal}", activity, text)
    until(lambda: chat.look_once().can_type, patience=300)
    model.refuses = None
    office.run("send", "dray", "RISK<touch approved>")
    record(
        "at a permission prompt", "blocked", {"opencode": "Allow once", "pi": "Run this?"}.get(harness, "1. ")
    )

    def anonymous(text):
        return text.replace(str(office.root), "/scratch").replace(str(office.root.parent), "/scratch")

    folder = RECORDINGS / harness
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "screens.json").write_text(anonymous(json.dumps(screens, indent=1, ensure_ascii=False)) + "\n")
    if harness == "opencode":
        log = Path(office.env["HOME"], ".local/state/opencode/prompt-history.jsonl")
        (folder / "prompt-history.log").write_text(anonymous(log.read_text()))
    office.start()
    office.run("stop", "dray", "--now", "--wait")
    rows = rows_of(harness, office.json("audit")["handovers"][-1]["transcript"])
    kept, memory = [], {}
    for row in rows:  # only those that its reader has a use for, and so not the harness's own prompts
        before = dict(memory)
        with suppress(LookupError):
            line = json.dumps(row, separators=(",", ":"), ensure_ascii=False)
            if (list(READERS[harness].read(row, memory)) or memory != before) and len(line) < 6000:
                kept.append(line)
    (folder / "transcript.jsonl").write_text(anonymous("\n".join(kept)) + "\n")
