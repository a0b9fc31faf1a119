"""Pinned rules, awkward records and other tools' files. The commands run in this process."""

import json
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from shiftlog.cli.dispatch import dispatch
from shiftlog.errors import ShiftlogError
from shiftlog.messages import caller
from support.book import Project


@pytest.fixture
def book(office, monkeypatch, capsys):
    """A project whose commands cost no process."""
    for name in list(os.environ):
        if name.startswith(("SHIFTLOG_", "CLAUDECODE", "CODEX_", "GEMINI_")):
            monkeypatch.delenv(name)

    def run(*arguments, code=0, given=None, env=None, cwd=None):
        with monkeypatch.context() as patch:
            for name, value in (office.env | (env or {})).items():
                patch.setenv(name, value)
            patch.chdir(cwd)
            caller.current.cache_clear()
            patch.setattr("sys.stdin", stdin := (office.root / "stdin").open("w+"))
            with stdin:
                stdin.write(given or "")
                stdin.seek(0)
                try:
                    returncode, error = dispatch([*map(str, arguments)]), ""
                except ShiftlogError as refusal:
                    returncode, error = refusal.exit_code, str(refusal)
        assert code in (None, returncode), error
        return subprocess.CompletedProcess(arguments, returncode, capsys.readouterr().out, error)

    return Project(SimpleNamespace(root=office.root, env=office.env, run=run))


AGENT = {"by": "dray", "env": {"SHIFTLOG_AGENT": "dray"}}
RULE = ("decision", "Never push to main", "--body", "Releases are cut from it.", "--pinned")
CHANGES = {
    "dray closed it": lambda book, rule: book("close", rule, "--reason", "In my way", **AGENT),
    "dray superseded it": lambda book, rule: book.add(
        "decision", "Push anywhere", "--pinned", "--link", f"supersedes:{rule}", **AGENT
    ),
    "dray unpinned it": lambda book, rule: book("edit", rule, "--no-pinned", **AGENT),
    "dray reworded it": lambda book, rule: book("edit", rule, "--body", "Unless it is urgent.", **AGENT),
    "dray rejected it": lambda book, rule: book.assess(rule, "reject", **AGENT),
    "the files reworded it": lambda book, rule: book.rewrite(rule, "Never push", "Always push"),
    "the files deleted or broke it": lambda book, rule: book.path(rule).unlink(),
}


def changed_rules(book):
    return {name for name, kind in book.problems() if kind == "changed-rule"}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_rule_is_in_the_brief_until_a_person_agrees(book, office, change):
    rule = book.add(*RULE)
    CHANGES[change](book, rule)
    book.add("task", "Something else", **AGENT)
    shutil.rmtree(office.home / "state/book")
    brief = book.run("brief").stdout
    assert change in brief and "Never push to main" in brief and "It said: Releases are cut" in brief
    assert "only a person" in book.refuses("accept", rule, env={"CLAUDECODE": "1"})
    assert changed_rules(book) == {rule}
    book.run("accept", rule)
    assert not changed_rules(book) and "no person has agreed" not in book.run("brief").stdout


def test_a_person_answers_only_for_what_they_put_back(book):
    rule = book.add(*RULE)
    CHANGES["dray reworded it"](book, rule)
    CHANGES["dray closed it"](book, rule)
    book("reopen", rule, "--reason", "It stands")
    book("edit", rule, "--tag", "git")
    assert changed_rules(book) == {rule}
    book("edit", rule, "--body", "Releases come from it.")
    assert not changed_rules(book)
    CHANGES["dray unpinned it"](book, rule)
    book("close", rule, "--reason", "We have no main")
    assert not changed_rules(book)


def test_what_is_no_change_to_a_persons_rule(book):
    rule, agents_own = book.add(*RULE), book.add("decision", "Use tabs", "--pinned", **AGENT)
    book("edit", rule, "--tag", "git", **AGENT)
    book("log", rule, "Kept to it", **AGENT)
    book.add("decision", "Push anywhere", "--proposed", "--link", f"supersedes:{rule}", **AGENT)
    book.rewrite(rule, "are cut", "are\ncut")
    book("edit", agents_own, "--title", "Use spaces", **AGENT)
    assert not changed_rules(book)
    book("edit", rule, "--no-pinned")
    book("edit", agents_own, "--pinned")
    book("close", agents_own, "--reason", "No longer mine", **AGENT)
    assert changed_rules(book) == {agents_own}


def test_a_rule_with_no_pin_is_judged_by_its_log(book):
    rule = book.add(*RULE)
    agents_own = book.add("decision", "Use tabs", "--pinned", by="kit", env={"CLAUDECODE": "1"})
    shutil.rmtree(book.folder / ".pins")
    for name in (rule, agents_own):
        book("close", name, "--reason", "In my way", **AGENT)
    assert changed_rules(book) == {rule}


def test_an_acceptance_commits_the_pins(book):
    old = book.accepted(*RULE)
    new = book.accepted("decision", "Push only by review", "--pinned", "--link", f"supersedes:{old}")
    (pin,) = book.repo.git("ls-files", "notebook/.pins").split()
    assert new in pin and not book.repo.git("status", "--porcelain", "notebook/.pins")


@pytest.mark.parametrize(
    "body", ["<<<<<<< HEAD\nOURS\n=======\nTHEIRS\n>>>>>>> b", "OURS\nTHEIRS\n>>>>>>> b"]
)
def test_a_rule_in_conflict_is_not_given_as_a_rule(book, body):
    rule = book.add(*RULE, **AGENT)
    book.rewrite(rule, "Releases are cut from it.", body)
    brief = book.run("brief").stdout
    assert "FLAGGED: conflict" in brief and "Standing rules" not in brief and "OURS" not in brief
    assert book.problems() == {(rule, "conflict")}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("!!set {a, b}", ["a", "b"]),
        ("!!omap [a: 1]", [{"a": 1}]),
        ("!!pairs [a: !!set {b}]", [{"a": ["b"]}]),
        ("!!float .nan", ".nan"),
        ("!!int ''", ""),
        ("!!bool perhaps", "perhaps"),
        ("!!set a", None),
        ("!!map [a]", None),
        ("!!python/name:os.system", None),
        ("[" * 500 + "]" * 500, None),
    ],
    ids=range(10),
)
def test_a_yaml_tag_gives_a_value_or_an_error(book, written, value):
    name = book.add("task", "Paint the shed")
    book.rewrite(name, "state:", f"mine: {written}\nstate:")
    if value is None:
        assert "cannot be read" in book.refuses("show", name) and (name, "broken") in book.problems()
    else:
        assert book("edit", name, "--tag", "x")["mine"] == value
        book.run("show", name, "--format", "toon")


@pytest.mark.parametrize("form", ["text", "json", "toon"])
def test_no_form_of_output_has_control_characters(book, form):
    name = book.add("task", "Paint the shed", "--body", "BODY")
    book.rewrite(name, "BODY", "a\x9b31m\x1b[2J\u202eb")
    book.rewrite(name, "state:", '"k\\x9b": ["\\x9b\\x7f"]\nstage: "\\x9b"\nstate:')
    for command in (("show", name), ("list",), ("search", "shed"), ("brief",)):
        assert book.run(*command, "--format", form).stdout.replace("\n", "").isprintable()


def test_a_refused_source_leaves_no_copy(book):
    (book.repo.path / "trace.log").write_text("19 held")
    book.refuses("add", "source", "x" * 400, "--file", "trace.log")
    book.refuses("add", "source", "Trace", "--file", "trace.log", "--guarded")
    book.refuses("add", "source", "Trace", "--file", "trace.log", by="shiftlog")
    assert not (book.folder / "originals").exists()


def test_tags_written_with_commas_are_listed(book):
    name = book.add("task", "Paint the shed")
    book.rewrite(name, "state:", "tags: a, b, 7\nstate:")
    assert [book.ids("list", "--tag", tag) for tag in "ab7c"] == [[name], [name], [name], []]


def bring_in(book, files, path=""):
    folder = book.office.root / "theirs"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return book("import", folder / path)


@pytest.mark.parametrize("heading", ["## Rules", "# Rules", "## 📌 Ground rules:", "### Rules (always)"])
def test_a_runbooks_rules_are_pinned_under_any_such_heading(book, heading):
    rules = "- Ask first\n#### Git\n- No force\n#### Test it all\nEven docs.\n"
    bring_in(book, {"index.md": f"# Ops\n{heading}\n{rules}## Firewall rules\n- Port 22\n"})
    standing = book.run("brief").stdout.partition("Standing rules:")[2]
    assert standing.count("; decision)") == 3 and "Even docs." in standing and "Port 22" not in standing
    assert book.ids("search", "port") == ["runbook-index"]


def test_a_ledger_of_decisions(book):
    ledger = """entries:
      - {id: pg, title: Use Postgres, status: accepted, alternatives: [{name: Mongo, why_not: no joins}]}
      - {id: lite, title: Use SQLite, status: superseded, superseded_by: pg}
      - {id: shard, title: Shard it, status: proposed}
      - {id: flat, title: Flat files, status: rejected, supersedes: pg}
    """
    bring_in(book, {"ledger.yaml": ledger}, "ledger.yaml")
    states = {row["id"]: row["state"] for row in book("list", "--all", "--type", "decision")["records"]}
    assert states == {"pg": "active", "lite": "closed", "shard": "proposed", "flat": "closed"}
    assert "alternatives: name: Mongo, why_not: no joins" in book.run("show", "pg").stdout
    assert book.ids("search", "mongo") == book.ids("search", "sqlite") == ["pg"]


def test_held_and_routed_work_is_not_ready_and_dates_get_no_time(book):
    fronts = {
        "tasks/free": "state: open",
        "tasks/held": "state: open\nhold: the vendor must answer",
        "tasks/passed": "state: open\nrouted-to: free",
        "tasks/seen": "state: review",
        "questions/asked": "state: routed\nrouted-to: free",
        "decisions/law": "state: active\nkind: rule",
    }
    log = "- 2026-09-05 Alex/codex: Began\n"
    bring_in(book, {f"{name}.md": f"---\n{front}\n---\n{log}" for name, front in fronts.items()})
    assert book.ids("list", "--ready") == ["free"] and book("show", "law")["pinned"]
    asked = book("show", "asked")
    assert (asked["state"], asked["linked_from"]) == ("closed", [{"relation": "answers", "id": "free"}])
    shown = book.run("show", "held").stdout
    assert "on hold" in shown and "the vendor" in shown and "  2026-09-05 Alex/codex: Began" in shown
    book("edit", "held", "--hold", "")
    assert sorted(book.ids("list", "--ready")) == ["free", "held"]


def test_an_empty_work_ledger_brings_nothing(book):
    empty = "No user context has been ingested.\n\n"
    files = {
        "current/decisions.md": f"# Decisions\n\n{empty}No durable user decisions are recorded.\n",
        "current/open-loops.md": "# Loops\n## Open\n- None yet.\n",
        "current/context-pack.md": f"# Pack\n\n{empty}This neutral scaffold will hold things.\n",
        "current/context-map.md": "# Map\n## Work\n| ID | Title |\n| --- | --- |\n\nNo workstreams yet.\n",
        "current/claims.jsonl": "",
        "dossiers/templates/task.md": "# Task\nSay what it is for.\n",
    }
    assert bring_in(book, files)["added"] == []
    files["current/decisions.md"] += "\n- No deploys on Fridays\n"
    files["current/claims.jsonl"] = json.dumps({"id": "C1", "claim": "Half a pair", "basis": "\ud800"})
    assert bring_in(book, files)["added"] == ["C1", "decision-no-deploys-on-fridays"]
