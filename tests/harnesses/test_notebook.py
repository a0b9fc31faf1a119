"""The notebook, in real chats."""

import subprocess
import sys
from pathlib import Path

import pytest

from harnesses import accounts
from support.book import Project
from support.office import until

POOL = ("finding", "Exports deadlock when the pool is small", "--body", "Each sheet holds a connection.")


def test_a_supervised_chat_adds_a_record_with_no_prompt(office, model, hire, harness):
    dray = hire(harness)
    book = Project(office, "work/dray", "--no-hook")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    book.add(*POOL)
    office.run("send", "dray", "RUN<shiftlog book add decision 'Ship on Fridays' --body 'It is quiet'>")
    (name,) = until(lambda: book.ids("list", "--type", "decision"))
    assert book("show", name)["log"][0]["by"] == f"dray/{harness}"
    if harness in ("claude", "pi"):  # whose hooks are on
        dray.settled()
        assert "Each sheet" not in model.heard()
        office.run("send", "dray", "hello, why did the export deadlock?")
        until(lambda: "Each sheet holds a connection" in model.heard())


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_an_ordinary_chat_gets_the_brief_and_matching_records(office, model, harness):
    book = Project(office)
    book.add(*POOL)
    book.add("decision", "Never push to main", "--pinned")
    command, account = getattr(accounts, harness)(Path(office.env["HOME"]), book.repo.path, model.url, True)
    headless = (
        ["-p"] if harness == "claude" else ["exec", "--dangerously-bypass-hook-trust"]
    )  # in place of a review
    env = office.env | account | {"PATH": f"{Path(sys.executable).parent}:{office.env['PATH']}"}
    prompt = "hello, why did the export deadlock?"
    subprocess.run(
        [*command, *headless, prompt], env=env, cwd=book.repo.path, stdin=subprocess.DEVNULL, check=True
    )
    assert "Each sheet holds a connection" in model.heard() and "Standing rules" in model.heard()


def test_a_fresh_review_sees_the_candidate_and_nothing_of_its_author(office, model, hire):
    dray = hire("claude")
    book = Project(office)
    for folder in (book.repo.path, Path(office.env["HOME"], ".claude")):
        folder.mkdir(exist_ok=True)
        (folder / "CLAUDE.md").write_text("AUTHORS-CONTEXT")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.run("send", "dray", "hello AUTHORS-CHAT")
    until(lambda: "AUTHORS-CHAT" in model.heard() and "AUTHORS-CONTEXT" in model.heard())
    office.run("stop", "dray", "--now", "--wait")
    (book.repo.path / "trace.txt").write_text("EVIDENCE: 19 connections were held")
    source = book.add("source", "Trace", "--file", "trace.txt")
    claim = book.add(*POOL, "--guarded", "--link", f"relies-on:{source}", by="dray")
    book.run("log", claim, "AUTHORS-LOG", by="dray")
    book.assess(claim, by="dray")
    model.requests.clear()

    assert book("review", claim, "--fresh", by="dray")["verdict"] == "accept"
    for part in ("Each sheet holds", "EVIDENCE", "What goes in this notebook"):
        assert part in model.heard()
    assert "AUTHORS-" not in model.heard() and not any(request.get("tools") for request in model.requests)
    assert book("accept", claim)["state"] == "active"


def test_in_codexs_sandbox_the_checkpoint_stays_pending(office, model, hire):
    dray = hire("codex")
    book = Project(office, "work/dray", "--no-hook")
    claim = book.add(*POOL, "--guarded")
    book.assess(claim)
    book.run("review", claim, "--verdict", "accept", by="bob")
    office.start()
    dray.wait(receipt="verified", activity="idle")
    office.run("send", "dray", f"RUN<shiftlog book accept {claim}>")
    until(lambda: "Its commit is pending" in model.heard())
    assert book("accept", claim)["checkpoint"]["state"] == "committed"
