"""Governed claims."""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shiftlog.book.claims import acceptance, assessment, reviewing
from shiftlog.book.editing import adding, changes
from shiftlog.book.notebook import Notebook
from shiftlog.book.place import Place
from shiftlog.book.records.record import Link
from shiftlog.errors import ShiftlogError
from shiftlog.times.clock import Clock

pytestmark = pytest.mark.slow
CLAIM = ("finding", "The pool needs twenty connections", "--body", "Each sheet holds one.")


def test_the_whole_story(book):
    repo = book.repo
    repo.commit("Base", {"staged": "1", "edited": "1"})
    original = b"19 held\r\n\xff"
    (repo.path / "trace.log").write_bytes(original)
    source = book.add("source", "Trace of the hang", "--file", "trace.log", "--body", "Nineteen were held.")
    assert Path(book("show", source)["originals"][0]).read_bytes() == original
    claim = book.add(*CLAIM, "--guarded", "--link", f"relies-on:{source}")
    task = book.add("task", "Size the database")
    assert "no assessment" in book.refuses("accept", claim)
    book.assess(claim, "suspend")
    book.assess(claim)
    assert "is an author" in book.refuses("review", claim, "--verdict", "accept", by="Ann/codex")
    seen = book("review", claim, "--verdict", "accept", by="bob")["hash"]
    book.rewrite(claim, "holds one.", "holds two.")
    assert "void" in book.refuses("accept", claim) and (claim, "void-review") in book.problems()
    assert "has changed" in book.refuses("review", claim, "--verdict", "accept", "--hash", seen, by="bob")
    book.run("review", claim, "--verdict", "accept", by="bob")

    for name in ("staged", "edited"):
        (repo.path / name).write_text("2")
    repo.git("add", "staged")
    assert book("accept", claim)["checkpoint"]["commit"] == repo.git("rev-parse", "HEAD")
    committed = repo.git("show", "--name-only", "--format=").split()
    assert sorted(Path(name).stem for name in committed) == sorted([claim, source, "trace"])
    assert (
        repo.git("diff", "--cached", "--name-only") == "staged"
        and repo.git("diff", "--name-only") == "edited"
    )
    assert "trace.log" in book.hook("how many connections does the pool need?") and book.problems() == set()

    plan = {
        "objective": "Pick a size",
        "relies_on": [claim],
        "uncertain": [],
        "sufficient": True,
        "output": "A number",
    }
    book.run("plan", task, "-", given=json.dumps(plan))
    for change in (["edit", claim, "--body", "x"], ["close", claim, "--reason", "x"]):
        assert "only by a successor" in book.refuses(*change)
    successor = book.add("finding", "Streaming exports need four", "--link", f"supersedes:{claim}")
    assert (book("show", successor)["state"], book("show", claim)["state"]) == ("proposed", "active")
    book.assess(successor)
    book.run("review", successor, "--verdict", "accept", by="bob")
    book.run("accept", successor)

    assert book.problems() == {(task, "changed-premise")} and book.ids("dependents", source) == [claim, task]
    assert "FLAGGED" in book.run("brief").stdout and "FLAGGED" in book.hook("size the database")
    history = book.run("show", claim, "--history").stdout
    assert "stance: suspend" in history and "stance: accept" in history and "Streaming exports" in history
    closed = book.run("close", task, "--reason", "Twenty").stdout
    assert "Intended: A number\nResult: Twenty" in closed and f"was superseded by {successor}" in closed


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("holds one", "holds ten", "tampered"),
        ("guarded: true", "", "tampered"),
        ("Added as", "Made as", "rewritten-log"),
    ],
)
def test_tampering_is_flagged_and_spreads(book, old, new, kind):
    shutil.rmtree(book.repo.path / ".git")
    claim = book.accepted(*CLAIM)
    near = book.add("decision", "Buy a larger server", "--link", f"relies-on:{claim}")
    far = book.add("task", "Order it", "--link", f"relies-on:{near}")
    book.rewrite(claim, old, new)
    assert book.problems() == {(claim, kind), (near, "changed-premise"), (far, "changed-premise")}


@pytest.mark.parametrize("committed", [True, False])
def test_an_ordinary_log_that_is_rewritten(book, committed):
    name = book.add("task", "Migrate")
    book.run("log", name, "It failed")
    if committed:
        book.repo.git("add", "-A")
        book.repo.git("commit", "-qm", "Notebook")
    book.run("log", name, "More")
    assert book.problems() == set()
    book.rewrite(name, "It failed", "It worked")
    assert book.problems() == {(name, "rewritten-log")}


def test_a_rejected_claim_is_never_offered(book):
    name = book.add("decision", "The pool needs twenty connections", "--pinned")
    book.assess(name, "reject")
    assert book.hook("does the pool need twenty connections?") == "" and name not in book.run("brief").stdout
    assert "REJECTED" in book.run("search", "pool").stdout


def test_boundaries_and_changed_sources(book, office):
    (book.folder / "boundaries.toml").write_text('never = ["hr"]\nreference = ["data/*.csv"]')
    for name in ("hr/pay.txt", "data/big.csv", ".env", "plain.txt", "../outside.txt"):
        (book.repo.path / name).parent.mkdir(exist_ok=True)
        (book.repo.path / name).write_text("content")
    (book.repo.path / "link.txt").symlink_to("hr/pay.txt")
    for name, expected in (
        ("hr/pay.txt", "never"),
        ("link.txt", "never"),
        (".env", "secrets"),
        ("../outside.txt", "outside"),
    ):
        assert expected in book.refuses(
            "add", "source", "S", "--file", name, by="dray", env={"SHIFTLOG_AGENT": "dray"}
        )
    referred = book.add("source", "Figures", "--file", "data/big.csv")
    assert not (book.folder / "originals").exists()
    copied = book.add("source", "Memo", "--file", "plain.txt")
    (book.repo.path / "plain.txt").unlink()
    assert book.problems() == set()
    for name in (referred, copied):
        Path(book("show", name)["originals"][0]).write_text("altered")
    assert book.problems() == {(referred, "changed-source"), (copied, "changed-source")}


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "step", ["Notebook.change", "changes.close_replaced", "checkpoints.commit", "index.lock"]
)
def test_an_interrupted_acceptance_is_finished(book, office, step):
    old = book.add("finding", "The pool needs five", "--body", "A guess.")
    claim = book.add(*CLAIM, "--guarded", "--link", f"supersedes:{old}")
    book.assess(claim)
    book.run("review", claim, "--verdict", "accept", by="bob")
    if step == "index.lock":
        (lock := book.repo.path / ".git/index.lock").touch()
        assert "pending" in book.run("accept", claim).stdout
        lock.unlink()
    else:
        script = (
            "import os; from shiftlog.cli.main import main\n"
            "from shiftlog.book.claims import checkpoints; from shiftlog.book.editing import changes\n"
            f"from shiftlog.book.notebook import Notebook; {step} = lambda *_: os._exit(9)\n"
            f"main(['book', 'accept', '{claim}'])"
        )
        assert (
            subprocess.run([sys.executable, "-c", script], cwd=book.repo.path, env=office.env).returncode == 9
        )
    assert book.problems() == (set() if step == "Notebook.change" else {(claim, "half-finished")})
    assert book("accept", claim)["checkpoint"]["state"] == "committed"
    assert book("show", old)["state"] == "closed" and book.problems() == set()
    assert book.repo.git("rev-list", "--count", "HEAD") == "1"


@pytest.mark.parametrize(
    ("script", "recorded"),
    [
        ("printf 'Sound.\\n**VERDICT: accept**\\n'", "accept"),
        ("printf 'Thin.\\nVerdict: reject'", "reject"),
        ("true", None),
        ("cat", None),
        ("echo VERDICT: accept", None),
        ("printf 'VERDICT: reject\\nor\\nVERDICT: accept'", None),
        ("printf 'Hm.\\nVERDICT: accept, maybe'", None),
        ("printf 'Sound.\\nVERDICT: accept'; exit 1", None),
        ("sleep 600", None),
    ],
)
def test_only_a_clear_answer_is_a_review(book, office, script, recorded):
    profile = office.root / "reviewer.toml"
    profile.write_text(f"ready = '>'\nreview_arguments = ['-c', {json.dumps(script)}]")
    office.hire(harness=str(profile), command=["sh"])
    claim = book.add(*CLAIM, "--guarded")
    book.assess(claim)
    book.run("review", claim, "--fresh", "--timeout", "2s", code=0 if recorded else 1)
    verdicts = [review["verdict"] for review in book("show", claim).get("reviews", [])]
    assert verdicts == ([recorded] if recorded else [])
    book.run("accept", claim, code=0 if recorded == "accept" else 1)
    if recorded == "reject":
        audited = book.add("finding", "Caches are always fine", "--audit")
        assert (audited, "failed-audit") in book.problems()


STEPS = dict.fromkeys(assessment.KEYS, "x") | {"stance": "accept", "confidence": "low"}
COMMANDS = [
    "assess",
    "approve",
    "reject",
    "accept",
    "activate",
    "edit",
    "link",
    "evidence",
    "close",
    "reopen",
]


@pytest.mark.exhaustive
@settings(max_examples=40)
@example([("assess", "ann"), ("approve", "bob"), ("accept", "ann"), ("edit", "bob")])
@example([("assess", "ann"), ("approve", "bob"), ("evidence", "cy"), ("accept", "ann"), ("approve", "cy")])
@given(
    st.lists(
        st.tuples(st.sampled_from(COMMANDS + COMMANDS[:4] * 2), st.sampled_from(["ann", "ANN", "bob", "cy"])),
        min_size=4,
        max_size=12,
    )
)
def test_no_sequence_makes_it_active_without_a_valid_review_by_another(commands):
    with tempfile.TemporaryDirectory() as top:
        book = Notebook(Place(top, f"{top}/home"), "ann", UTC, Clock())
        with book.writing():
            premise = adding.add(book, adding.NewRecord("finding", "Premise")).id
            book.refresh()
            links = [Link("relies-on", premise)]
            claim = adding.add(book, adding.NewRecord("finding", "Claim", links=links, guarded=True)).id
        # What should be so is tracked here, apart from the notebook.
        authors, verdicts, assessed, active = {"ann"}, {}, False, False
        for number, (command, actor) in enumerate(commands):
            book.actor = actor
            with suppress(ShiftlogError), book.writing():
                record = book.get(claim)
                perform(book, command, record, premise, f"{number}")
                if command in ("approve", "reject"):
                    verdicts[book.actor.lower()] = command
                elif command in ("assess", "edit", "evidence") and not active:
                    if command == "assess":
                        assessed = True
                    if command != "evidence":
                        authors.add(book.actor.lower())
                    verdicts.clear()
                assert not active or command in ("evidence", "link")
            if not active and book.get(claim).state == "active":
                approvers = {name for name, verdict in verdicts.items() if verdict == "approve"}
                assert assessed and approvers - authors
                active = True
        book.db.close()


def perform(book, command, record, premise, unique_text):
    {
        "assess": lambda: assessment.assess(book, record, STEPS | {"record": unique_text}),
        "approve": lambda: reviewing.add_review(book, record, "accept", "", book.actor, None),
        "reject": lambda: reviewing.add_review(book, record, "reject", "", book.actor, None),
        "accept": lambda: acceptance.accept(book, record),
        "activate": lambda: changes.activate(book, record),
        "edit": lambda: changes.edit(book, record, {}, unique_text),
        "link": lambda: changes.link(book, record, "related", premise, None),
        "evidence": lambda: changes.edit(book, book.get(premise), {}, unique_text),
        "close": lambda: changes.close(book, record, "x", force=True),
        "reopen": lambda: changes.reopen(book, record, "x"),
    }[command]()
