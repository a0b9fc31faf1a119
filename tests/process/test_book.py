"""The project notebook."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import toon_format
from hypothesis import given

from shiftlog.book import place
from shiftlog.book.cache import database, indexer
from shiftlog.book.records import parsing
from shiftlog.book.records.record import Record
from shiftlog.text.formatting import one_line, printable
from support.awkward import awkward
from support.book import Project
from support.office import until

pytestmark = pytest.mark.slow

POOL = ("finding", "Exports deadlock when the connection pool is under 20", "--body", "Each sheet holds one.")


def test_a_notebook_of_one_record(book):
    name = book.add(*POOL)
    assert book.ids("search", "deadlocked", 'export" OR (') == [name]
    assert name in book.hook("the export is deadlocking again")
    assert book.hook("the export is deadlocking again") == ""  # never twice in a chat
    assert name in book.hook("how big should the connection pool be?", session="two")
    for small_talk in ("thanks, that looks good", "run the tests", "what is under the hood of each car?"):
        assert book.hook(small_talk, session="three") == ""


def test_hand_edits_moves_and_a_lost_cache(book, office):
    name = book.add(*POOL)
    book.hook("warm up the cache")
    book.rewrite(name, "Exports deadlock", "Invoice overflow")  # the same size
    assert "Invoice overflow" in book.hook("why the invoice overflow?")
    book.rewrite(name, "type:", "# my comment\nmine: {a: 007}\ntype:")
    path = book.path(name)
    moved = book.folder / "elsewhere.md"
    moved.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    path.unlink()
    for cache in office.home.glob("state/book/*"):
        cache.write_bytes(b"not a database" * 100)
    assert book("edit", name, "--tag", "db")["path"] == str(moved)
    assert b"# my comment\r\nmine: {a: 007}\r\n" in moved.read_bytes()
    shutil.rmtree(office.home)
    assert book.ids("list", "--tag", "db") == [name] and book.problems() == set()


def test_reading_changes_nothing(book):
    name = book.add(*POOL)
    before = book.files()
    for command in (["show", name], ["list"], ["brief"], ["search", "pool"], ["check"]):
        book.run(*command)
    assert book.hook("connection pool") and "notebook" in book.hook()
    assert book.files() == before
    assert toon_format.decode(book.run("show", name, "--format", "toon").stdout) == book("show", name)


@given(awkward, awkward)
def test_any_title_and_body_read_back(title, body):
    title, body = "t " + one_line(title) + ".", printable(f"{body}\n# Log\n---\n{body}").strip("\n")
    record = Record({"id": "007", "type": "task", "title": title, "state": "active"}, body)
    parsed = parsing.parse(record.render(), Path(), "project")
    assert (parsed.meta, parsed.body, parsed.log) == (record.meta, body, "")


def test_supersession_and_answers(book):
    question = book.add("question", "Which queue do we use?")
    old = book.add("decision", "Use RabbitMQ", "--link", f"answers:{question}")
    assert book("show", question)["reason"] == f"Answered by {old}: Use RabbitMQ"
    new = book.add(
        "decision",
        "Jobs live in Postgres",
        "--link",
        f"supersedes:{old}",
        "--reason",
        "one less server",
        "--proposed",
    )
    assert book.ids("search", "rabbitmq")[0] == old and "only proposed" in book.hook("jobs in postgres")
    book.run("accept", new)
    assert book("show", old)["reason"] == f"Superseded by {new}: one less server"
    assert book.ids("search", "rabbitmq")[0] == new and old not in book.ids("list")
    assert "supersedes it" in book.refuses("reopen", old, "--reason", "oops")


def test_tasks_owners_and_focus(book):
    parent = book.add("task", "Launch")
    first = book.add("task", "Write the copy", "--link", f"part-of:{parent}")
    second = book.add("task", "Print it", "--link", f"part-of:{parent}", "--link", f"blocked-by:{first}")
    assert book.ids("list", "--ready") == [first]
    assert "cycle" in book.refuses("link", first, "blocked-by", second)
    assert "open parts" in book.refuses("close", parent, "--reason", "done")
    chat = {"CLAUDE_CODE_SESSION_ID": "one"}
    book.run("start", first, env=chat)
    assert "is ann's" in book.refuses("start", first, by="bob")
    assert "still blocked" in book.run("start", second, by="bob").stdout
    assert (book.ids("list", "--mine"), book.ids("list", "--owner", "Bob")) == ([first], [second])
    assert "Your task:\n- Write the copy" in book.hook() and "Your task" not in book.hook(session="two")
    book.run("close", first, "--reason", "written and proofread")
    assert book.ids("list", "--ready") == [second]
    assert book("start", second, "--take")["owner"] == "ann"


def test_audiences(book, office):
    other = Project(office, "other")
    personal, everywhere = book.add(*POOL, "--personal"), book.add("decision", "Tabs", "--global", "--pinned")
    assert "personal" in book.hook("connection pool") and "global" in other.run("brief").stdout
    assert other.ids("list") == [everywhere]
    assert "could not follow" in book.refuses("add", "task", "x", "--link", f"related:{personal}")
    assert not [
        path for path, content in book.files().items() if b"Each sheet" in content or b"Tabs" in content
    ]


def test_the_brief_fits_and_counts_what_it_left_out(book, office):
    rule = book.add("decision", "Never push to main", "--pinned")
    for n in range(80):
        (book.folder / f"q{n}.md").write_text(
            f"---\nid: q{n}\ntype: question\ntitle: Question {n}\nstate: active\n---\n"
        )
    brief = book("brief", "--budget", "900")
    assert len(brief["text"].encode()) <= 900 and rule in brief["text"]
    assert brief["omitted"] == {"question": 80 - brief["text"].count("- Question")}
    assert book("list")["omitted"] == 51 and len(book.ids("list", "--all")) == 81
    book.run("tidy")
    assert len((book.folder / "index.md").read_text().splitlines()) < 45


def test_the_seed_has_the_brief_and_new_entries(book, office):
    office.hire()
    book.add("decision", "Never mention @/etc/hosts", "--pinned")
    book.run("log", book.add("task", "Migrate"), "job 4711 is running")
    seed = office.run("seed", "dray").stdout
    assert "Standing rules:\n- Never mention \\@/etc/hosts" in seed and " @/etc" not in seed
    assert "job 4711 is running" in seed.partition("Notebook entries")[2]
    assert (
        office.json("book", "search", "--notes", "old entries", cwd=book.repo.path)["hits"][-1]["title"]
        == "Old entry"
    )


def test_a_trigger_finds_its_document_after_a_move(book):
    book.add("finding", "How we ship", "--trigger", "deploy", "--document", "RELEASING.md")
    (book.repo.path / "docs/ops").mkdir(parents=True)
    (book.repo.path / "docs/ops/RELEASING.md").touch()
    assert book.hook("redeployment") == ""
    assert book.hook("ok, deploying now").endswith("docs/ops/RELEASING.md")


def test_the_archive_and_cold_logs(book):
    name = book.add("task", "A long job")
    (book.path(name).with_suffix("") / "data").mkdir(parents=True)
    for n in range(4):
        book.run("log", name, f"step{n} " + "x " * 4000)
    assert book.path(name).stat().st_size < 24_000 and book.path(name).with_suffix(".log.md").exists()
    book.run("close", name, "--reason", "done")
    book.rewrite(name, "closed: '20", "closed: '19")
    book.add("task", "Any later write")
    path = book.path(name)
    assert path.parent.parent.name == "archive" and (path.with_suffix("") / "data").is_dir()
    assert "A long job" in (path.parent / "index.md").read_text()
    assert [entry["text"][:5] for entry in book("show", name)["log"]] == [
        "Added",
        *(f"step{n}" for n in range(4)),
        "Close",
    ]
    assert book.ids("search", "step0") == [name]
    assert "/tasks/" in book("reopen", name, "--reason", "again")["path"]


def test_check_reports_each_fault_and_hides_no_other_record(book):
    good, twin = book.add(*POOL), book.add(*POOL)
    vague = book.add("finding", "Fixed the thing", "--review-by", "2020-01-01")
    front = "---\nid: {}\ntype: task\ntitle: t{}\nstate: active\n{}---\n{}"
    for name, extra_keys, body in [
        ("broken", "tags: [open\n", ""),
        ("a", "links: {part-of: b}\n", ""),
        ("b", "links: {part-of: [a], related: gone}\n", ""),
        ("merged", "", "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> side\n"),
        ("newer", "format: 2\n", ""),
    ]:
        (book.folder / f"{name}.md").write_text(front.format(name, name, extra_keys, body))
    assert book.problems() == {
        ("broken", "broken"),
        ("newer", "broken"),
        ("a", "cycle"),
        ("b", "dangling-link"),
        ("merged", "conflict"),
        (vague, "vague"),
        (vague, "review-due"),
        (max(good, twin), "near-duplicate"),
    }
    assert "line 7" in book.refuses("show", "broken") and "2 records cannot be read" in book.hook()
    assert good in book.ids("search", "pool")


def test_two_clones_merge(book, office):
    book.repo.git("add", "-A")
    book.repo.git("commit", "-qm", "Notebook")
    book.repo.git("clone", "-q", ".", str(office.root / "clone"))
    clone = Project(office, "clone")
    names = {side.add("task", "Same title") for side in (book, clone)}
    for side in (book, clone):
        side.repo.git("add", "-A")
        side.repo.git("commit", "-qm", "A task")
    book.repo.git("pull", "-q", "--no-rebase", "--no-edit", str(clone.repo.path))
    assert set(book.ids("list")) == names and len(names) == 2 and ".local" not in book.repo.git("ls-files")


def test_twenty_writers_lose_nothing(book):
    shared = book.add("task", "Shared")

    def write(n):
        name = book.add("task", f"Part {n}", by=f"w{n}")
        book.run("log", shared, f"entry {n}.", by=f"w{n}")
        book.run("link", shared, "related", name)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(write, range(20)))
    details = book("show", shared)
    assert len(details["links"]) == 20 and len(book.ids("list")) == 21
    assert {f"entry {n}." for n in range(20)} <= {entry["text"] for entry in details["log"]}


def test_init_keeps_what_is_there_and_is_safe_to_repeat(office):
    top = office.root / "work/dray"
    (top / ".claude").mkdir(parents=True)
    (top / "AGENTS.md").write_text("Mine.\n")
    (top / "CLAUDE.md").symlink_to("AGENTS.md")
    (top / ".claude/settings.json").write_text('{"model": "opus", "hooks": {"Stop": []}}')
    book = Project(office)
    before = book.files()
    assert book("init")["written"] == [] and book.files() == before
    assert (top / "CLAUDE.md").is_symlink() and (top / "AGENTS.md").read_text().count("notebook: begin") == 1
    settings = json.loads((top / ".claude/settings.json").read_text())
    assert settings["model"] == "opus" and set(settings["hooks"]) == {
        "Stop",
        "SessionStart",
        "UserPromptSubmit",
    }
    assert list((office.root / "user").iterdir()) == []
    assert str(office.root / "user/.codex/AGENTS.md") in book("init", "--global")["written"]


LEDGER = """
entries:
  - {id: 007, date: 2026-03-03, title: no, summary: Kept as text, status: dead-end, source: one, type: odd}
  - id: second
    title: "UART: it overflows"
    status: superseded
    confidence: very high
    relates_to: [007, other-file/entry]
    extra: {nested: [1, 2]}
  - {id: second, title: The same id again}
"""


def test_import_keeps_everything_and_merges_three_ways(book, office):
    ledger = office.root / "ledger.txt"
    ledger.write_text(LEDGER)
    report = book("import", ledger)
    assert report["added"] == ["007", "second", "second-2"] and len(report["warnings"]) == 3
    first, second = book("show", "007"), book("show", "second")
    assert (first["title"], first["created"], first["stage"], first["original_type"]) == (
        "no",
        "2026-03-03",
        "dead-end",
        "odd",
    )
    assert (second["state"], second["extra"], second["original_confidence"]) == (
        "closed",
        {"nested": [1, 2]},
        "very high",
    )
    assert (second["links"], second["links_elsewhere"]) == (
        [{"relation": "related", "id": "007"}],
        ["related:other-file/entry"],
    )
    assert book("import", ledger)["unchanged"] == 3 and ledger.read_text() == LEDGER

    book.run("edit", "007", "--body", "Changed here")
    book.run("log", "second-2", "A log entry is no conflict")
    ledger.write_text(LEDGER.replace("Kept as", "Changed there, as").replace("again", "once more"))
    report = book("import", ledger)
    assert (report["updated"], report["conflicts"]) == (["second-2"], ["007"])
    assert book("show", "007")["body"] == "Changed here" and len(book("show", "second-2")["log"]) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("entries:\n  - id: [open\n", "not valid YAML at line 3"),
        ("entries:\n  - id: a\n    notes: one\n    notes: two\n", '"notes" appears twice'),
        ("entries: 3", "should be a list"),
        ("entries: &a [*a]", "expand too far"),
        ("shopping: []", "not in a format"),
    ],
)
def test_a_bad_ledger_imports_nothing(book, office, content, expected):
    (office.root / "ledger.yaml").write_text(content)
    assert expected in book.refuses("import", office.root / "ledger.yaml") and book.ids("list") == []


def test_a_notebook_that_has_not_changed_is_not_indexed_again(book, monkeypatch):
    book.add("decision", "Ship on Fridays")
    notebook = place.find_place(str(book.repo.path), str(book.office.home))
    database.open_fresh(notebook, 0).close()
    monkeypatch.setattr(indexer, "update", lambda *_: pytest.fail("it was indexed again"))
    with closing(database.open_fresh(notebook, 0)) as cache:
        assert "Ship on Fridays" in [title for (title,) in cache.execute("SELECT title FROM records")]


def test_the_owner_is_told_once_of_a_changed_rule(book, office):
    rule = book.add("decision", "Never push to main", "--pinned")
    book("close", rule, "--reason", "In my way", by="dray", env={"SHIFTLOG_AGENT": "dray"})
    agent = office.running()
    until(lambda: office.alerts("rule-changed"), "the alert")
    assert "ann pinned it, and dray closed it" in agent.incidents()["rule-changed"]["message"]
    assert not agent.is_green() and "dray closed it" in agent.seed()
    office.stop()
    book.run("accept", rule)
    office.start()
    until(lambda: "rule-changed" not in agent.incidents(), "the incident to close")
    assert office.sql("SELECT count(*) FROM incidents WHERE kind = 'rule-changed'") == [(1,)]
