"""Finding and reading an adopted conversation, on what the real harnesses wrote."""

import json
import shutil
from pathlib import Path

import pytest

from shiftlog.adoption import reading, request
from shiftlog.config import load
from shiftlog.errors import UsageError
from shiftlog.history import folder, store
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages import owners_words
from shiftlog.times.clock import Clock
from support.transcripts import as_lines, opencode_database, replied, said

RECORDINGS = Path(__file__).parents[1] / "recordings"
PLACES = {"gemini": ".gemini/tmp", "pi": ".pi/agent/sessions", "opencode": ".local/state/opencode"}
THREAD = "01a2cb90-723f-7f32-8e60-791e368cfeac"


class Desk:
    """A home, and one harness's recorded conversations where that harness keeps them."""

    def __init__(self, root, harness):
        self.cwd, self.files = root / "work", root / PLACES.get(harness, f".{harness}")
        self.cwd.mkdir()
        shutil.copytree(RECORDINGS / harness / "cases", self.files)
        for path in self.files.rglob("*.jsonl"):  # as if a person had begun them, here
            text = path.read_text().replace("/scratch/work/dray", str(self.cwd))
            path.write_text(text.replace("[shiftlog:pickup]", "Hello.").replace("2026-12-31T", "2020-12-31T"))
        if harness == "gemini":
            (self.files / "dray/.project_root").write_text(str(self.cwd))
        if harness == "opencode":
            (self.files / "prompt-history.log").rename(self.files / "prompt-history.jsonl").touch()
            (data := root / ".local/share/opencode").mkdir(parents=True)
            opencode_database(data, self.files.glob("ses_*.jsonl"))
        self.home = Home(root / "home")
        self.home.make()
        self.config = load.parse(f'[agents.dray]\nharness = "{harness}"\ncwd = "{self.cwd}"', self.home)
        self.agent = self.config.agents["dray"]

    def plan(self, wanted=None):
        return request.plan(self.config, self.agent, wanted and str(wanted))

    def adopt(self, wanted=None, meanwhile=lambda: None):
        request.record(self.config, "dray", self.plan(wanted), Clock().wall())
        meanwhile()
        with Journal(self.home.journal) as journal:
            old = reading.OldChat(
                self.config, self.agent, journal.agent("dray").state.departure, journal, Clock()
            )
            assert old.read(60)
            self.facts = old.finish()
            assert old.finish() == self.facts
        return [event for file in folder.shift_files(self.home.history("dray")) for event in file.events()]

    def proved(self):
        return [said.text for said in owners_words.read(self.home.owners_words("dray"))]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return lambda harness: Desk(tmp_path.resolve(), harness)


def test_a_branch_brings_what_was_said_before_it_once(desk):
    claude = desk("claude")
    assert claude.plan().found.session.startswith("cd3f39dc")
    events = claude.adopt()
    assert sum(text.startswith("Hello.") for text in claude.proved()) == 1
    assert sum(event.text == "Surveyed." and event.in_subagent for event in events) == 1
    assert (
        "Always pay twice" in [event.text for event in events] and "Always pay twice" not in claude.proved()
    )
    assert "history_missing" not in claude.facts


@pytest.mark.parametrize("harness", ["opencode", "pi"])
def test_a_fork_brings_what_was_said_and_done_before_it(desk, harness):
    made = desk(harness)
    events = made.adopt()
    assert sum(event.text.startswith("Hello.") for event in events) == 1
    assert any(event.kind == "action" and event.outcome == "done" for event in events)
    assert {"opencode": "Noted.", "pi": "Tidied."}[harness] in [
        event.text for event in events if event.kind == "reply"
    ]
    assert "hello, pay the invoice" in made.proved() and "history_missing" not in made.facts


def test_an_opencode_subagent_is_refused(desk):
    with pytest.raises(UsageError, match="is a subagent's"):
        desk("opencode").plan("ses_d34544365")


@pytest.mark.parametrize("wanted", [None, THREAD, THREAD[:13].upper(), "01a2", "the first file"])
def test_a_rewound_thread_is_one_conversation_however_it_is_named(desk, wanted):
    codex = desk("codex")
    events = codex.adopt(
        next(codex.files.rglob(f"*{THREAD}.jsonl")) if wanted == "the first file" else wanted
    )
    assert codex.proved()[0].startswith("Hello.") and "Paint it red, no, blue" in codex.proved()
    assert sum(event.text.startswith("A rewind withdrew") for event in events) == 1
    assert len(codex.facts["earlier_transcripts"]) == 1 and "history_missing" not in codex.facts


def test_a_part_that_is_gone_is_reported(desk):
    codex = desk("codex")
    next(codex.files.rglob(f"*{THREAD}.jsonl")).unlink()
    codex.adopt()
    assert "is gone" in codex.facts["history_missing"] and "Paint it red, no, blue" in codex.proved()


def test_a_transcript_that_goes_after_add_is_reported(desk):
    gemini = desk("gemini")
    gemini.adopt(meanwhile=lambda: shutil.rmtree(gemini.files))
    assert "is gone" in gemini.facts["history_missing"]


@pytest.mark.parametrize(("harness", "pattern"), [("claude", "agent-aivy*"), ("codex", "*7e1b*")])
def test_a_subagents_transcript_is_refused(desk, harness, pattern):
    made = desk(harness)
    with pytest.raises(UsageError, match="is a subagent's"):
        made.plan(next(made.files.rglob(pattern)))


def test_a_copys_transcript_is_passed_over_or_refused(desk):
    gemini = desk("gemini")
    original = next(gemini.files.rglob("session-*"))
    first, rest = original.read_text().split("\n", 1)
    mark = as_lines([{"id": "import-1", "type": "info"}])
    original.with_name("session-1-0c0c0c0c.jsonl").write_text(
        f"{json.dumps(json.loads(first) | {'sessionId': '0c0c0c0c'})}\n{mark}{rest}{mark}"
    )
    assert gemini.plan().found.transcript == str(original)
    with pytest.raises(UsageError, match="is a copy's"):
        gemini.plan("0c0c")


@pytest.mark.parametrize("has_log", [True, False])
def test_geminis_messages_are_the_owners_only_by_its_log(desk, has_log):
    gemini = desk("gemini")
    if not has_log:
        (gemini.files / "dray/logs.json").unlink()
    assert "Pay the invoice" in [event.text for event in gemini.adopt()]
    assert ("Pay the invoice" in gemini.proved()) == has_log


@pytest.mark.parametrize("harness", ["claude", "codex", "gemini", "pi"])
def test_another_harnesss_transcript_is_refused(desk, harness):
    made = desk(harness)
    for other in {"claude", "codex", "gemini", "pi"} - {harness}:
        with pytest.raises(UsageError, match="cannot be read as a transcript"):
            made.plan(max((RECORDINGS / other / "cases").rglob("*.jsonl")))


def test_a_very_long_conversation_keeps_its_end_and_the_owners_words(desk, monkeypatch):
    monkeypatch.setattr("shiftlog.history.following.BATCH", 3000)
    monkeypatch.setattr(store, "SHIFT_LIMIT", 40_000)
    monkeypatch.setattr(reading, "LATEST", 6000)
    claude = desk("claude")
    path = claude.cwd.with_name("long.jsonl")
    rows = [row for n in range(200) for row in (said(f"order {n}"), replied(f"reply {n} {'x' * 300}"))]
    path.write_text(as_lines(row | {"cwd": str(claude.cwd), "sessionId": "long"} for row in rows))
    texts = [event.text.removesuffix(" " + "x" * 300) for event in claude.adopt(path)]
    assert claude.proved() == [f"order {n}" for n in range(200)]
    assert {"reply 0", "reply 199"} <= {*texts} and "reply 150" not in texts
    assert "only the owner's messages" in claude.facts["history_missing"]
