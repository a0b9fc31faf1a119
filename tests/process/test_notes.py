"""Writing, archiving and restoring: no word is lost."""

import subprocess
import threading
import time
from datetime import UTC
from pathlib import Path

import pytest

from shiftlog.notes import file
from shiftlog.notes.writing import writer
from support.office import every_file, until

pytestmark = pytest.mark.slow
NOW = 1_800_000_000


def test_notes_shell_appends_and_receipts_survive_each_other(tmp_path):
    path = tmp_path / "notes.md"
    writer.mark_handover(path, "Handover", "ABCDEF", NOW, UTC)
    script = (
        'i=0; while [ ! -e "$0.stop" ]; do echo "shell $i." >> "$0"; i=$((i+1)); sleep 0.002; done; echo $i'
    )
    with subprocess.Popen(["sh", "-c", script, path], stdout=subprocess.PIPE) as shell:

        def write(name):
            for n in range(15):
                writer.add_entry(path, name, f"note {name} {n}.", NOW, UTC)
                if name in "ab":
                    writer.sign(path, name, "ABCDEF", f"receipt {name} {n}.", NOW, UTC)

        threads = [threading.Thread(target=write, args=(name,)) for name in "abcd"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        Path(f"{path}.stop").touch()
        appended = int(shell.stdout.read())
    content = path.read_text()
    wanted = [f"shell {n}." for n in range(appended)] + [f"note {a} {n}." for a in "abcd" for n in range(15)]
    wanted += [f"receipt {a} {n}." for a in "ab" for n in range(15)]
    assert appended > 20 and [words for words in wanted if content.count(words) != 1] == []


def test_a_handover_archives_old_entries_and_reports_no_loss(office):
    dray = office.hire(notes_budget=2000, has_notes=False)
    for days in range(70, 0, -1):
        dray.write_notes(ago=days * 86400, text=f"Day {days}.")
    office.start()
    dray.settled()
    for number in (1, 2):
        dray.restart()
        assert dray.handover(number)["warnings"] == []
    assert len(dray.notes.read_bytes()) < 2200 and "notes-archive/" in dray.notes.read_text()
    assert all(office.all_notes(dray).count(f"Day {days}.") == 1 for days in range(1, 71))
    assert office.sql("SELECT * FROM incidents WHERE alert_turn") == []


def test_overwritten_entries_are_kept_reported_and_restored(office):
    dray = office.hire()
    dray.write_notes(ago=1800, text="The bank's code is in the safe")
    office.start()
    dray.wait(receipt="verified")
    before = dray.notes.read_bytes()
    (dray.folder / "today").write_text(time.strftime("## %Y-%m-%d %H:%M:%S UTC Today only\n", time.gmtime()))
    dray.tell(f'sh cat {dray.folder}/today > "$SHIFTLOG_NOTES"')
    assert "2 entries vanished" in until(lambda: office.alerts("notes-lost"))[0]["message"]
    assert before in [
        version.read_bytes() for version in office.home.glob("state/agents/dray/snapshots-*/*.md")
    ]
    assert "in the safe" in office.run("read", "lost", "--agent", "dray").stdout
    dray.restart()
    assert "--restore" in dray.seeds()[1] and "vanished" in dray.handover()["warnings"][0]

    assert office.json("notes", "dray", "--restore") == {"restored": 2}
    texts = [entry["text"] for entry in office.json("notes", "dray")["entries"]]
    assert texts == ["Old entry", "The bank's code is in the safe", "Today only", "notes of shift 1"]
    assert office.json("notes", "dray", "--restore") == {"restored": 0}
    until(lambda: office.alerts("cleared"))
    assert len(office.alerts()) == 2


def test_a_deleted_file_is_restored_with_the_daemon_down(office):
    dray = office.running()
    office.stop()
    dray.notes.unlink()
    office.run("notes", "dray", "--restore")
    assert [entry["text"] for entry in office.json("notes", "dray")["entries"]] == ["Old entry"]


@pytest.mark.parametrize("ago", [-5 * 3600, 365 * 86400])
def test_an_invented_stamp_is_flagged_and_hides_nothing(office, ago):
    dray = office.running(habits={"on_request": "ignore"}, flush_timeout="1s")
    dray.wait(receipt="verified")
    dray.write_notes(ago=ago, text="Invented")
    until(lambda: office.sql("SELECT * FROM flags"))
    sha = dray.repo.commit("After the invented stamp")
    dray.restart()
    row = dray.handover()
    assert row["commits"] == [sha] and "is stamped" in row["warnings"][0]
    shown = office.run("audit").stdout
    assert "Invented Line" in shown and "1 commit (After the invented stamp)" in shown


def test_only_a_chat_that_has_worked_is_reminded_and_only_once(office):
    idle = office.hire("idle", remind_after="1s")
    dray = office.running(remind_after="1s")

    def work():
        (dray.folder / "finished").unlink(missing_ok=True)
        dots = dray.screen().count(".")
        office.run("send", "dray", "work")
        until(lambda: dray.screen().count(".") >= dots + 35)
        (dray.folder / "finished").touch()
        dray.settled()

    work()
    until(lambda: dray.heard(start="[shiftlog:reminder]"))
    work()  # it ignored the reminder, and is not nagged
    dray.tell("sh shiftlog note at last")
    assert len(dray.heard(start="[shiftlog:reminder]")) == 1
    work()
    until(lambda: len(dray.heard(start="[shiftlog:reminder]")) == 2)
    assert len(idle.heard()) == 1


def test_a_dry_run_shows_the_reading_and_changes_nothing(office):
    notes, rules = office.root / "LOG.md", office.root / "RULES.md"
    notes.write_text("".join(f"## 2026-01-{day:02} 09:00 Day {day}\n{'x' * 2000}\n" for day in range(1, 21)))
    rules.write_text("Be careful.")
    before = every_file(office.root)
    shown = office.run("add", "dray", "--notes", notes, "--instructions", rules, "--dry-run").stdout
    assert "1* 2026-01-01 09:00" in shown and "39  2026-01-20 09:00" in shown and "archive 9 entries" in shown
    assert every_file(office.root) == before


def test_a_huge_file_is_refused_at_once(office):
    with open(office.root / "huge.md", "wb") as huge:
        huge.truncate(file.SIZE_LIMIT + 1)
    assert "limit of 100 MB" in office.run("notes", "--file", "huge.md", code=1).stderr
