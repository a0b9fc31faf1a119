"""Other tools' folders, in their awkward forms. Each WORD in capitals must arrive, or be warned of."""

import json
import re

import pytest

from support.office import every_file

pytestmark = pytest.mark.slow

AGENT_NOTEBOOK = {
    ".agent-notebook/tasks/ship.md": (
        "---\nid: task.ship\ntype: task\nstate: active\ntitle: Ship: ALPHA #12\ncreated: 2026-09-01\n"
        "taken-by: Alex\nfrom: task.epic\ntags: one, two\nlink: pr BRAVO\nlink: doc CHARLIE\n"
        "priority: 1\n---\n"
        "DELTA body.\n\n- 2026-09-05 Alex/codex: ECHO began\n  and FOXTROT went on\n- 2026-09-06 Kim: GOLF\n"
    ),
    ".agent-notebook/tasks/epic.md": "---\nid: task.epic\ntype: task\nstate: open\ntitle: [WIP] HOTEL\n---\n",
    ".agent-notebook/decisions/new.md": '---\nid: new\ntype: decision\nstate: active\ntitle: "INDIA"\n---\n',
    ".agent-notebook/archive/decisions/old.md": (
        "---\nid: old\ntype: decision\nstate: superseded\ntitle: JULIET\nsuperseded-by: new\n---\n"
    ),
    ".agent-notebook/notes/bare.md": "KILO has no front matter",
    ".agent-notebook/LIMA.txt": "",
}
RUNBOOK = {
    "index.md": (
        "# Runbook\n## Global Rules\n- **ALPHA** first\n  BRAVO too\n- CHARLIE\n## Active Streams\n"
        "- [Move](streams/move.md) DELTA\n## References\n- [Hosts](references/hosts.md)\n"
    ),
    "streams/move.md": (
        "# ECHO move\n- **Status:** active\n- **Started:** 2026-01-02\n- **PR:** FOXTROT\n"
        "- **Description:** GOLF\n\n"
        "## 2026-01-03 [claude] HOTEL\n```sh\n## 2026-01-09 [nobody] INDIA\n```\n## Topic\nJULIET\n"
        + "".join(f"## 2026-02-01 [kim] Step {n}\n{'x ' * 350}\n" for n in range(2000))
    ),
    "archive/2025/move.md": "# KILO\n- **Status:** completed\n",
    "references/hosts.md": "LIMA\n# Log\nMIKE\n",
    "templates.sh": "echo NOVEMBER",
    "OSCAR.png": "",
}
WORK_LEDGER = {
    "current/claims.jsonl": "\n".join(
        [
            json.dumps(
                {"id": "C1", "claim": "ALPHA at first", "stance": "accept", "record_status": "current"}
            ),
            '{"id": "torn',
            json.dumps({"id": "C1", "claim": "BRAVO", "stance": "reject", "record_status": "current"}),
            json.dumps(
                {"id": "C2", "claim": "CHARLIE", "stance": "unassessed", "confidence": "moderate"}
                | {
                    "record_status": "provisional",
                    "depends_on": [{"id": "C1", "why": "DELTA"}],
                    "basis": {"a": [0.5, "ECHO"]},
                }
            ),
        ]
    ),
    "current/decisions.md": "# Decisions\nFOXTROT intro.\n## 2026-01-05 GOLF\n- Why: HOTEL\n",
    "current/open-loops.md": "# Loops\n## Open\n- [ ] INDIA\n- [x] JULIET\n",
    "current/context-pack.md": "# Context\nKILO",
    "sources/manifest.jsonl": '{"id": "S1", "path": "LIMA.pdf"}\n',
    "dossiers/acme/notes.md": "MIKE",
    "artifacts/NOVEMBER.xlsx": "",
}


def lay_out(office, files, encoding="utf-8", newline="\n"):
    """Write another tool's files, and return their folder."""
    for name, content in files.items():
        path = office.root / "theirs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.replace("\n", newline).encode(encoding))
    return office.root / "theirs"


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
@pytest.mark.parametrize("files", [AGENT_NOTEBOOK, RUNBOOK, WORK_LEDGER], ids=["agent", "runbook", "ledger"])
def test_nothing_is_dropped_doubled_or_changed(book, office, files, encoding, newline):
    folder = lay_out(office, files, encoding, newline)
    theirs = every_file(folder)
    ours = book.files()
    planned = book("import", folder, "--dry-run")
    assert book.files() == ours
    report = book("import", folder)
    assert report["added"] == planned["added"] == sorted(book.ids("list", "--all"), key=report["added"].index)
    arrived = "".join([*report["warnings"], *(path.read_text() for path in book.folder.rglob("*.md"))])
    assert [word for word in re.findall(r"[A-Z]{4,}", str(files)) if word not in arrived] == []
    assert "broken" not in {kind for _, kind in book.problems()}
    ours = book.files()
    second_report = book("import", folder)
    assert (second_report["unchanged"], book.files()) == (len(report["added"]), ours)
    assert {path: path.read_bytes() for path in theirs} == theirs


def test_dates_and_keywords_as_people_type_them(book, office):
    dates = ["4 Mar 2026", "2026/03/04", "25/03/2026", "04/03/2026", "last spring"]
    rows = [
        {"id": f"C{number}", "claim": "A", "record_status": " Current", "stance": "Accept", "created_at": day}
        for number, day in enumerate(dates)
    ]
    report = book("import", lay_out(office, {"current/claims.jsonl": "\n".join(map(json.dumps, rows))}))
    shown = [book("show", row["id"]) for row in rows]
    assert [record["created"] for record in shown] == ["2026-03-04", "2026-03-04", "2026-03-25", *dates[3:]]
    assert {(record["state"], record["stance"]) for record in shown} == {("active", "accept")}
    assert "stage:" not in book.path("C0").read_text()
    ambiguous, vague = report["warnings"]
    assert ambiguous.startswith('C3: "04/03/2026" could be') and vague.startswith('C4: "last spring" is not')
    assert "original_created: 4 Mar 2026" in book.path("C0").read_text()


def test_agent_notebook(book, office):
    folder = lay_out(office, AGENT_NOTEBOOK)
    book.run("import", folder)
    ship = book("show", "task.ship")
    assert (ship["title"], ship["owner"], ship["tags"]) == ("Ship: ALPHA #12", "Alex", ["one", "two"])
    assert (
        ship["links"] == [{"relation": "part-of", "id": "task.epic"}]
        and ship["log"][0]["at"][:10] == "2026-09-05"
    )
    assert book.ids("search", "juliet") == ["new"]
    with open(folder / ".agent-notebook/tasks/ship.md", "a") as file:
        file.write("- 2026-09-07 Kim: one more\n")
    assert book("import", folder)["updated"] == ["task.ship"] and len(book("show", "task.ship")["log"]) == 4


def test_runbook(book, office):
    book.run("import", lay_out(office, RUNBOOK))
    assert book.run("brief").stdout.partition("Standing rules:")[2].count("; decision)") == 2
    (stream,) = book.ids("list", "--type", "task")
    assert len(book("show", stream)["log"]) == 2001 and book.path(stream).stat().st_size < 30_000


def test_work_ledger(book, office):
    report = book("import", lay_out(office, WORK_LEDGER))
    assert any("line 2" in warning for warning in report["warnings"])
    first, second = book("show", "C1"), book("show", "C2")
    assert (first["title"], first["stance"], second["state"], second["confidence"]) == (
        "BRAVO",
        "reject",
        "proposed",
        "medium",
    )
    assert book.hook("bravo") == "" and ("C2", "changed-premise") in book.problems()
    assert len(book.ids("list", "--type", "question")) == 1
