"""The catch-up and the notes, in repositories as people have them."""

import os
import random
import shutil
import time
from datetime import UTC

import pytest

from shiftlog.config.load import load
from shiftlog.home import Home
from shiftlog.journal import retention
from shiftlog.journal.store import Journal
from shiftlog.notes.writing import archive, writer
from shiftlog.supervisor.work.notes_tracker import NotesTracker
from shiftlog.times.clock import Clock
from support.office import Repo, until

pytestmark = pytest.mark.slow
LONG_AGO = time.time() - 30 * 86400


def seed(office):
    return office.json("seed", "dray")


def in_the_checkout(office, name="notes/dray.md", **keys):
    return office.hire(notes=str(office.root / "work/dray" / name), has_notes=False, **keys)


def all_text(folder):
    return "".join(path.read_text() for path in folder.rglob("*.md"))


@pytest.fixture
def tracker(office):
    """As the daemon has it, for tests that make many changes."""
    Home(office.home).make()
    with Journal(Home(office.home).journal, owner="pat") as journal:
        yield lambda: NotesTracker(
            config := load(Home(office.home)), config.agent("dray"), journal, Clock(), lambda: None
        )


def test_reset_and_clean_take_no_entry_and_no_archive(office):
    dray = in_the_checkout(office, notes_budget=2000)
    for days in range(90, 0, -1):
        dray.write_notes(ago=days * 86400, text=f"Day {days}.")
        if days == 80:
            dray.repo.git("add", ".")
            dray.repo.git("commit", "-qm", "Notes")
    office.start()
    dray.wait(receipt="verified")
    assert len(archive.months(dray.notes)) >= 2
    dray.tell("sh git reset -q --hard; git clean -fdq")
    until(lambda: office.alerts("notes-lost"))
    dray.tell("sh git clean -fdq; shiftlog note later")
    dray.hand_over()
    assert "notes-lost" in dray.incidents() and not office.alerts("cleared")
    assert office.json("notes", "dray", "--restore") == {"restored": 79}
    assert [days for days in range(1, 91) if all_text(dray.notes.parent).count(f"Day {days}.") != 1] == []
    until(lambda: "notes-lost" not in dray.incidents())


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["notes/dray.md", "memory"])
@pytest.mark.parametrize("dice", [1, 2, 3])
def test_no_sequence_of_git_commands_loses_an_entry(office, tracker, monkeypatch, name, dice):
    monkeypatch.setattr("shiftlog.supervisor.work.notes_tracker.SAVE_TIME", 0)
    dray, dice, written = in_the_checkout(office, name), random.Random(dice), []
    repo, following = dray.repo, tracker()
    repo.commit("Base")

    def clone_afresh():
        repo.git("clone", "-q", ".", str(office.root / "fresh"))
        shutil.rmtree(repo.path)
        (office.root / "fresh").rename(repo.path)

    commands = [
        *(
            "add -A;commit -qm Work",
            "add -A;commit -qm More",
            "reset --hard",
            "reset --hard HEAD~",
            "clean -fdx",
        ),
        *("stash -u", "stash pop", "checkout -fB side", "checkout -f main", "rebase side;rebase --abort"),
    ]
    for step in range(40):
        (repo.path / name if name == "memory" else dray.notes.parent).mkdir(exist_ok=True)
        written.append(f"Entry {step}.")
        writer.add_entry(dray.notes, "dray", written[-1], time.time() - (40 - step) * 20 * 3600, UTC)
        following.read(None)
        if name != "memory" and step % 7 == 6:
            archive.shrink(dray.notes, 200, UTC, time.time())
            following = tracker()  # as at a handover
        elif dice.random() < 0.1:
            clone_afresh()
        else:
            for command in dice.choice(commands).split(";"):
                repo.git(*command.split(), check=False)
        following.read(None)
    before = all_text(repo.path)
    assert [entry for entry in written if entry not in before] and following.safekeeper.still_lost()
    assert office.sql("SELECT kind FROM incidents WHERE closed_at IS NULL") == [("notes-lost",)]
    following.safekeeper.restore()
    assert [entry for entry in written if entry not in all_text(repo.path)] == []


def test_entries_that_the_release_rescued_are_restored(office):
    dray = office.hire()
    archive.folder(dray.notes).mkdir()
    (archive.folder(dray.notes) / "lost.md").write_text("## 2026-01-05 09:00:00 +00:00 [dray] Rescued\n")
    assert (
        office.json("notes", "dray", "--restore") == {"restored": 1} and "Rescued" in dray.notes.read_text()
    )


def test_a_folder_that_was_removed_is_reported_and_not_made_again(office):
    dray = in_the_checkout(office, flush_timeout="1s", habits={"on_request": "ignore"})
    dray.write_notes()
    office.start()
    dray.wait(receipt="verified")
    shutil.rmtree(dray.notes.parent)
    assert f"{dray.notes.parent} is gone" in until(lambda: office.alerts("notes-lost"))[0]["message"]
    office.stop()
    office.start()
    dray.restart()
    assert "vanished" in dray.seed() and not dray.notes.parent.exists() and not dray.is_green()


@pytest.mark.parametrize("ignore", ["none", "all"])
def test_work_inside_a_submodule(office, ignore):
    dray, library = office.hire(), Repo(office.root / "library", office.env)
    library.commit("Library", {"lib.py": "old\n"}, at=LONG_AGO)
    dray.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "my lib")
    dray.repo.git("config", "-f", ".gitmodules", "submodule.my lib.ignore", ignore)
    dray.repo.git("commit", "-qam", "Base", at=LONG_AGO)
    assert "no commits since then, and no uncommitted work" in seed(office)["seed"]
    inner = Repo(dray.repo.path / "my lib", office.env)
    sha = inner.commit("Mend the library", {"fix.py": "mended = True\n"})
    (inner.path / "lib.py").write_text("half done\n")
    made = seed(office)
    assert made["commits"] == [sha] and "[my lib] " in made["seed"]
    assert all(part in made["seed"] for part in ("+mended = True", "lib.py (modified", "+half done"))


@pytest.mark.parametrize("content", ["", "1" * 40])
def test_a_broken_ref_costs_only_itself(office, content):
    dray = office.hire()
    sha = dray.repo.commit("Sound work")
    (dray.repo.path / "draft.txt").write_text("draft\n")
    (dray.repo.path / ".git/refs/heads/broken").write_text(content)
    made = seed(office)
    assert made["commits"] == [sha] and "draft.txt" in made["seed"] and "A ref is broken" in made["seed"]


def test_a_missing_blob_costs_only_its_own_diff(office):
    dray = office.hire(habits={"on_request": "ignore"}, flush_timeout="1s")
    office.start()
    dray.settled()
    dray.repo.commit("First", {"a": "readable one\n"})
    dray.repo.commit("Second", {"b": "readable two\n", "c": "unreadable\n"})
    blob = dray.repo.git("rev-parse", "HEAD:c")
    (dray.repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (dray.repo.path / "a").write_text("readable edit\n")
    (dray.repo.path / "c").write_text("edited\n")
    row = dray.hand_over()
    assert all(f"+readable {word}" in dray.seed() for word in ("one", "two", "edit"))
    assert len(row["commits"]) == 2 and len(row["missing"]) == 2 and "catch-up-incomplete" in dray.incidents()


def test_an_index_lock_is_named_and_left(office):
    dray = office.hire()
    (lock := dray.repo.path / ".git/index.lock").touch()
    assert f"{lock} is there" in seed(office)["seed"] and lock.exists()


@pytest.mark.parametrize("was_seen", [True, False])
def test_an_entry_from_a_clock_that_was_fast_hides_nothing(office, tracker, monkeypatch, was_seen):
    dray, now = office.hire(), time.time()
    following, ahead = tracker(), now + 9 * 3600
    old_cutoff = following.reading(None).last_note_at
    writer.add_entry(dray.notes, "dray", "Written too early", ahead, UTC)
    os.utime(dray.notes, (ahead, ahead))
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: ahead + 1)
        assert not was_seen or following.reading(None).last_note_at == ahead // 1
    assert following.reading(None).last_note_at == old_cutoff
    writer.add_entry(dray.notes, "dray", "Written in good time", now, UTC)
    assert following.reading(None).last_note_at == now // 1
    monkeypatch.setattr(time, "time", lambda: ahead + 3600)
    assert tracker().reading(None).last_note_at == now // 1


def test_untracked_folders_are_folded_and_come_last(office):
    dray = office.hire(seed_budget=2500)
    for name in [f"node_modules/p{n}/index.js" for n in range(300)] + ["src/new.py", "zebra.py"]:
        (dray.repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        (dray.repo.path / name).write_text(f"in {name}\n")
    text = seed(office)["seed"]
    parts = (
        "src/new.py (untracked)",
        "zebra.py (untracked)",
        "node_modules/ (untracked, 300 files)",
        "+in zebra.py",
    )
    assert sorted(parts, key=text.index) == list(parts) and "index.js" not in text


def test_tips_are_stored_by_change(office):
    def stored():
        (size,) = journal.db.read(
            "SELECT (SELECT total(length(tips)) FROM tips) + total(length(items)) FROM tip_parts"
        )
        return size[0]

    Home(office.home).make()
    dice = random.Random(1)
    tips = [dice.randbytes(20).hex() for _ in range(20_000)]
    with Journal(Home(office.home).journal, owner="pat") as journal:
        journal.coverage.add_entry("dray", 1, {"repo": tips})
        first = stored()
        journal.coverage.add_entry("dray", 2, {"repo": [*tips[1:], "f" * 40]})
        assert stored() - first < first / 20
        retention.prune(journal.db, 0, 3)
        assert sorted(journal.coverage.tips_before("dray", 1)["repo"]) == sorted(tips)
        assert set(journal.coverage.tips_before("dray", 2)["repo"]) == {*tips[1:], "f" * 40}
        journal.db.write("DELETE FROM tips WHERE at = 2")
        retention.prune(journal.db, 0, 3)
        assert stored() == first
