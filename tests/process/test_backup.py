"""`backup`, `restore` and `backup_to`."""

import gzip
import os
import shutil
import time
import zlib

import pytest

from support.archives import damage_journal, repacked
from support.office import every_file, until

pytestmark = pytest.mark.slow


def move_to(office, name):
    """As on another machine."""
    office.home = office.root / name
    office.env["SHIFTLOG_HOME"] = str(office.home)


def test_a_busy_office_is_restored_elsewhere(office):
    (office.home / "agents/dray").mkdir(parents=True)
    (office.home / "agents/dray/keys.md").write_text("KEY=never-in-a-backup\n")
    outside = office.hire("outside", notes=str(office.root / "far/notes.md"), notes_budget=500)
    for days in range(9, 0, -1):
        outside.write_notes(ago=days * 86400, text=f"Parcel {days} " + "went. " * 20)
    absolute = office.hire("absolute", notes=str(office.home / "mine/a.md"))
    dray = office.running(env_file="agents/dray/keys.md")
    agents = (dray, outside, absolute)
    office.run("book", "init", cwd=dray.repo.path)
    office.run("book", "add", "decision", "Tea at four", "--personal", cwd=dray.repo.path)
    dray.tell("the ferry leaves at nine")
    office.run("post", "The van is late")
    for agent in agents:
        agent.settled()
        agent.hand_over()
    office.run("send", "dray", "work")
    dray.wait(activity="busy")
    dray.queue("pay the rent")
    audit = office.json("audit")["handovers"]
    assert "No backup" in office.run("doctor", "--no-test-alert", code=None).stdout
    backup = office.root / "office.tar.gz"
    office.run("backup", backup)
    assert "The last backup was" in office.run("doctor", "--no-test-alert", code=None).stdout
    assert (
        b"never-in-a-backup" not in gzip.decompress(backup.read_bytes()) and not backup.stat().st_mode & 0o77
    )

    office.close()
    shutil.rmtree(office.home)
    shutil.rmtree(office.root / "far")
    before = every_file(office.root)
    move_to(office, "new-home")
    told = " ".join(office.run("restore", backup).stdout.split())
    assert "dray needs its env_file" in told and "lay outside the home" in told
    assert {
        path: raw for path, raw in every_file(office.root).items() if office.home not in path.parents
    } == before
    assert office.json("audit")["handovers"] == audit
    (office.home / "agents/dray/keys.md").write_text("KEY=put-back\n")
    office.start()
    for agent in agents:
        assert agent.handover(2)["exit"] == "was running when this home was backed up"
        assert "restored from a backup" in agent.seed() and "moved" not in agent.seed()
    for words, source in (("ferry leaves", "history"), ("Parcel 9", "notes"), ("van is late", "board")):
        assert office.json("recall", words)["hits"][0]["source"] == source
    assert "Tea at four" in office.run("book", "list", cwd=dray.repo.path).stdout
    assert "pay the rent" in dray.incidents()["undelivered"]["message"] and not dray.heard(start="pay")
    assert office.alerts("notes-lost") == [] and not (office.root / "home").exists()
    assert not (office.root / "far").exists()


def test_files_outside_the_home_go_back_only_when_asked_and_replace_nothing(office):
    notes = office.root / "far/notes.md"
    dray = office.hire(notes=str(notes))
    stale = notes.read_text()
    dray.write_notes(ago=60, text="The newest")
    office.run("backup", office.root / "b.tar.gz")
    assert "not empty" in office.run("restore", "b.tar.gz", code=1).stderr
    assert "is not a backup" in office.run("backup", notes, code=2).stderr
    notes.unlink()
    move_to(office, "second")
    office.run("restore", "b.tar.gz", "--outside")
    assert "The newest" in notes.read_text()

    notes.write_text(stale)  # as in a fresh clone
    move_to(office, "third")
    office.run("restore", "b.tar.gz", "--outside")
    assert notes.read_text() == stale
    office.start()
    until(lambda: "notes-lost" in dray.incidents())
    office.run("notes", "dray", "--restore")
    assert "The newest" in notes.read_text()


def test_a_backup_with_gaps_exits_1_and_says_where_it_is(office):
    (office.root / "env").write_text("KEY=value\n")
    dray = office.hire(notes=str(office.root / "disk/notes.md"), env_file=str(office.root / "env"))
    assert "env (an env_file)" in office.run("backup", "b.tar.gz").stdout
    whole = (office.root / "b.tar.gz").read_bytes()
    dray.notes.unlink()
    said = office.run("backup", "b.tar.gz", code=1).stderr
    assert f"{dray.notes} is not there" in said and "b.incomplete.tar.gz" in said
    assert (office.root / "b.tar.gz").read_bytes() == whole
    office.run("backup", "--accept-missing", "c.tar.gz")
    office.run("backup", "c.tar.gz")
    move_to(office, "new-home")
    office.run("init")
    assert "another home's" in office.run("backup", "b.tar.gz", code=1).stderr
    move_to(office, "third")
    assert "has a gap" in office.run("restore", "b.incomplete.tar.gz").stdout


def test_a_removed_agents_notes_are_in_it_wherever_they_lie(office):
    office.running(notes=str(office.root / "far/log.txt"))
    office.run("remove", "dray")
    office.run("backup", "b.tar.gz")
    move_to(office, "new-home")
    office.run("restore", "b.tar.gz")
    assert "Old entry" in (office.home / "restored/dray.earlier-notes/log.txt").read_text()


def with_an_answer_waiting(office):
    """A chat that has had a wake, and a daemon that is down. Returns the agent, and its question's id."""
    dray = office.running(habits={"raw": True})
    dray.run("ask", "Which bank?")
    question = until(lambda: office.alerts("question"))[0]["id"]
    office.run("post", "--to", "dray", "--wake", "The van is late")
    until(lambda: dray.heard(start="[shiftlog:post]"))
    dray.wait(inbox=[], activity="idle")
    office.stop()
    office.run("answer", question, "The old bank")
    return dray, question


def test_an_answer_that_waited_through_a_move_can_be_given_again(office):
    dray, question = with_an_answer_waiting(office)
    office.run("backup", "b.tar.gz")
    office.close()
    move_to(office, "new-home")
    (remark,) = office.json("restore", "b.tar.gz")["remarks"]
    (kept,) = (office.home / "undelivered").iterdir()
    assert str(kept) in remark and "The old bank" in kept.read_text()
    office.run("answer", question, "The old bank")
    office.start()
    until(lambda: dray.heard(start="[shiftlog:answer]"))
    dray.wait(inbox=[], activity="idle")
    assert len(dray.heard(start="[shiftlog:answer]")) == len(dray.heard(start="[shiftlog:post]")) == 1


@pytest.mark.parametrize("part", ["usage", "header"])
def test_a_damaged_journal_loses_no_message_unsaid_and_repeats_no_wake(office, part):
    dray, _ = with_an_answer_waiting(office)
    damage_journal(office.home / "state/journal.db", part)
    office.start()
    news = until(lambda: office.alerts("journal-damaged"))[0]["message"]
    office.run("post", "--to", "dray", "--wake", "The van has come")
    until(lambda: "has come" in str(dray.heard()))
    dray.wait(inbox=[], activity="idle")
    assert len(dray.heard(start="[shiftlog:post]")) == 2
    answers = len(dray.heard(start="[shiftlog:answer]"))
    assert (answers, "may have been lost" in news) == ((1, False) if part == "usage" else (0, True))


def with_a_bit_flipped(raw):
    """Some flips do no damage: in a run of zeros, a copy from another distance gives the same bytes."""

    def is_damaged(flipped):
        try:
            return gzip.decompress(flipped) != gzip.decompress(raw)
        except (OSError, EOFError, zlib.error):
            return True

    flips = (raw[:at] + bytes([raw[at] ^ 1]) + raw[at + 1 :] for at in range(len(raw) - 900, len(raw)))
    return next(filter(is_damaged, flips))


def leads_out(member, content):
    member.name = member.name.replace("placed/", "../")
    return content


@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: raw[:-4],
        lambda raw: raw[: len(raw) // 2],
        lambda raw: b"",
        with_a_bit_flipped,
        lambda raw: repacked(raw, lambda member, content: content.replace(b"Old entry", b"Odd entry")),
        lambda raw: repacked(raw, lambda member, content: None if "notes" in member.name else content),
        lambda raw: repacked(raw, lambda member, content: content.replace(b"version 1\n", b"version 2\n")),
        lambda raw: repacked(raw, leads_out),
    ],
)
def test_a_damaged_backup_is_refused_with_nothing_written(office, damage):
    office.hire()
    office.run("backup", backup := office.root / "b.tar.gz")
    backup.write_bytes(damage(backup.read_bytes()))
    before = every_file(office.root)
    move_to(office, "new-home")
    assert str(backup) in office.run("restore", backup, code=1).stderr
    assert every_file(office.root) == before and not office.home.exists()


def test_backup_to_keeps_the_last_seven_and_a_failure_is_an_incident(office):
    (disk := office.root / "disk").write_text("not a folder")
    office.config["backup_to"] = str(disk)
    dray = office.running()
    until(lambda: office.alerts("backup-failed"))
    assert not dray.is_green()
    disk.unlink()
    disk.mkdir()
    prefix = f"shiftlog-{(office.home / 'state/backup-name').read_text()}-"
    names = [
        "mine.tar.gz",
        "shiftlog-other-2020-01-01.tar.gz",
        *(f"{prefix}2020-01-0{n}.tar.gz" for n in range(1, 9)),
    ]
    for name in names:
        (disk / name).touch()
    office.run("reload")
    until(dray.is_green)
    today = f"{prefix}{time.strftime('%Y-%m-%d', time.gmtime())}.tar.gz"
    assert {path.name for path in disk.iterdir()} == {*names[:2], *names[4:], today}

    whole = every_file(disk)
    office.stop()
    dray.notes.unlink()
    os.utime(disk / today, (0, 0))
    office.start()
    message = until(lambda: office.alerts("backup-failed")[1:])[0]["message"]
    assert str(dray.notes) in message and ".incomplete.tar.gz" in message
    assert whole.items() < every_file(disk).items()
