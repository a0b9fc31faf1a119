"""What a backup holds, names and replaces, and what is saved from a damaged journal. No daemon runs."""

import errno
import gzip
import hashlib
import itertools
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
import tomlkit
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shiftlog.backups import backup, backup_file, backup_names, disks, record
from shiftlog.backups.restore import restore
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal import database, opening, slots
from shiftlog.journal.migrations import MIGRATIONS
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult, MessageKind, Route
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.shift.state import Orders, State
from shiftlog.supervisor.checks.board_watch import BoardWatch
from shiftlog.system import files
from shiftlog.times.clock import Clock
from shiftlog.times.slots import Cursor
from support.archives import PAGE, damage_journal, repacked
from support.office import every_file

NOW, DAY = datetime(2026, 5, 20, 12, tzinfo=UTC).timestamp(), 86400
PAT = Sender(Speaker.OWNER, "pat")
FILES = (
    "disk/notes.md",
    "disk/notes-archive/2026-01.md",
    "disk/role.md",
    "disk/chat.toml",
    "days/memory/2026-05-04.md",
    "days/memory/2026/05/05.md",
    "days/memory/MEMORY.md",
    "home/agents/ivy/instructions.md",
    "home/agents/ivy/history/2026-05-04T000000Z-shift-1.md",
    "home/board/board.md",
    "home/notebooks/global/decisions/tea.md",
    "home/profiles/mine.toml",
)
FOLDERS = ("disk", "disk/notes-archive", "days/memory", "days/memory/2026", "home/notebooks", "home/agents")


class Site:
    """A home with two agents, and files of each kind. Each file's text is its name."""

    def __init__(self, root, patch):
        self.root, self.home, self.unreadable = root, Home(root / "home"), set()
        self.target, self._numbers = root / "out/office.tar.gz", itertools.count()
        self.target.parent.mkdir()
        self.agents = {
            "dray": {
                "cwd": str(root),
                "notes": f"{root}/disk/notes.md",
                "instructions": f"{root}/disk/role.md",
            },
            "ivy": {"cwd": str(root), "notes": f"{root}/days/memory", "harness": "mine"},
        }
        self.agents["dray"]["harness"] = f"{root}/disk/chat.toml"
        self.set_up()
        patch.setattr(os, "fsync", lambda _: None)
        for owner, name in ((Path, "read_bytes"), (os, "listdir"), (os, "scandir")):
            patch.setattr(owner, name, self._refusing(getattr(owner, name)))

    def _refusing(self, read):
        """In place of chmod, which means nothing to root."""

        def refusing(path="."):
            if isinstance(path, Path) and not self.unreadable.isdisjoint((path, *path.parents)):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            return read(path)

        return refusing

    def set_up(self):
        self.home.make()
        for name in FILES:
            self.write(name)
        self.save()
        self.journal().db.close()

    def write(self, name, text=None):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(name if text is None else text)

    def save(self):
        self.home.config.write_text(tomlkit.dumps({"owner": "pat", "timezone": "UTC", "agents": self.agents}))

    def journal(self, home=None):
        return Journal((home or self.home).journal, owner="pat")

    @property
    def config(self):
        return load(self.home, needs_profiles=False)

    def back_up(self, target=None, at=NOW, **named):
        return backup.make(self.config, target or self.target, at + next(self._numbers), **named)

    def daily(self, at):
        made = self.back_up(self.target.parent, at)
        backup_names.rotate(self.home, self.target.parent, at, has_new_whole=made.is_as_asked)
        return made

    def restore(self, path=None):
        home = Home(self.root / f"restored-{next(self._numbers)}")
        return home, restore(path or self.target, home, Clock(), outside=False)

    def texts_in(self, path=None):
        return {raw.decode(errors="replace") for raw in every_file(self.restore(path)[0].root).values()}

    def spoil(self, how, name):
        """Do something to a file or folder, and return the function that undoes it."""
        path, away = self.root / name, self.root / f"away-{next(self._numbers)}"
        if how == "unreadable":
            self.unreadable.add(path)
            return lambda: self.unreadable.discard(path)
        path.rename(away)
        if how == "emptied":
            path.mkdir() if away.is_dir() else path.touch()
        elif how == "pipe":
            os.mkfifo(path)
        elif how != "missing":
            path.symlink_to({"linked": away, "dangling": self.root / "nowhere", "circular": path}[how])

        def undo():
            if how != "missing":
                path.rmdir() if how == "emptied" and away.is_dir() else path.unlink()
            away.rename(path)

        return undo


@pytest.fixture
def site(tmp_path, monkeypatch):
    return Site(tmp_path.resolve(), monkeypatch)


# Gaps


@pytest.mark.parametrize("how", ["missing", "unreadable", "dangling", "circular", "pipe"])
def test_each_gap_is_named_and_the_whole_backup_stays(site, how):
    assert site.back_up().is_as_asked
    whole = site.target.read_bytes()
    for name in (*FILES, *FOLDERS):
        undo = site.spoil(how, name)
        made = site.back_up()
        undo()
        named = [Path(path) for path in backup_file.verify(made.path)[0].gaps]
        path = site.root / name
        assert any(gap.is_relative_to(path) or path.is_relative_to(gap) for gap in named), name
        assert not made.is_as_asked and "better copy" in made.kept and site.target.read_bytes() == whole
        assert ".incomplete" in made.path.name
        made.path.unlink()
    assert site.back_up().is_as_asked


def test_a_backup_with_gaps_restores_the_rest_and_says_what_it_lacks(site):
    site.spoil("missing", "disk")  # before any backup, so only the config says what should be there
    made = site.back_up()
    assert made.path == site.target and len(made.left_out) == 3
    home, done = site.restore()
    assert done.gaps == made.left_out
    assert load(home, needs_profiles=False).agents["dray"].notes == site.root / "disk/notes.md"
    assert {name for name in FILES if not name.startswith("disk")} <= site.texts_in()


def test_notes_that_only_the_daemon_has_seen_are_missed(site):
    notes = site.root / "disk/notes.md"
    notes.unlink()
    assert site.back_up().is_as_asked  # for all that it knows, they have not been begun
    files.write(site.home.snapshots("dray", notes) / "00000001-20260504T000000.md", "An entry")
    assert site.back_up().left_out == [f"{notes} is not there"]


def test_a_disk_that_is_away_is_missed_though_todays_file_has_been_begun_in_its_place(site):
    site.back_up()
    site.spoil("emptied", "days/memory")
    site.write("days/memory/2026-05-20.md")
    site.spoil("emptied", "disk/notes.md")
    gaps = " ".join(site.back_up(site.root / "another.tar.gz").left_out)
    assert "2026-05-04.md is not there" in gaps and "notes.md is empty now" in gaps


def test_what_was_deleted_or_moved_on_purpose_is_no_gap(site):
    site.back_up()
    shutil.rmtree(site.root / "days/memory/2026")
    assert (
        site.back_up().has_missing and site.back_up(site.root / "b.tar.gz", accept_missing=True).is_as_asked
    )
    (site.root / "disk/notes.md").rename(site.root / "disk/new.md")
    site.agents["dray"]["notes"] = f"{site.root}/disk/new.md"
    site.save()
    assert site.back_up().is_as_asked
    site.write("days/memory/2026/05/05.md")
    site.back_up()
    shutil.rmtree(site.root / "days/memory/2026")
    assert site.back_up().has_missing


def test_of_two_backups_with_other_gaps_both_stay_and_retries_add_none(site):
    undo = site.spoil("unreadable", "disk/notes.md")
    site.back_up()
    undo()
    site.spoil("unreadable", "days/memory")
    assert len({site.back_up().path for _ in range(3)}) == 1
    assert set(FILES) <= set().union(*map(site.texts_in, list(site.target.parent.iterdir())))


def test_too_many_files_are_a_gap(site, monkeypatch):
    monkeypatch.setattr(backup_file, "FILE_LIMIT", 8)
    assert "limit of 8 files" in site.back_up().left_out[0] and site.restore()[1].gaps


# Whose it is


def as_the_last_release_wrote_it(member, content):
    member.pax_headers = {}
    if member.name != "manifest.json":
        return content
    return json.dumps({k: v for k, v in json.loads(content).items() if k not in ("mark", "gaps")}).encode()


@pytest.mark.parametrize("kind", ["sound", "unmarked", "cut short"])
def test_a_new_home_never_replaces_the_old_ones_backup(site, kind):
    site.back_up()
    raw = site.target.read_bytes()
    raw = {"sound": raw, "unmarked": repacked(raw, as_the_last_release_wrote_it), "cut short": raw[:-9]}[kind]
    site.target.write_bytes(raw)
    shutil.rmtree(site.home.root)
    site.set_up()
    for _ in range(2):
        made = site.back_up()
        assert made.kept and made.path.name == "office.2.tar.gz" and site.target.read_bytes() == raw
        assert site.back_up(site.root / "elsewhere.tar.gz").is_as_asked


def test_a_home_replaces_its_own_backups_and_the_one_it_came_from(site):
    site.back_up()
    site.target.write_bytes(repacked(site.target.read_bytes(), as_the_last_release_wrote_it))
    (site.home.state / "backups.json").unlink()
    os.utime(site.home.last_backup, (NOW, NOW))
    undo = site.spoil("missing", "disk/notes.md")
    assert "better copy" in site.back_up().kept
    undo()
    assert site.back_up().is_as_asked
    site.target.write_bytes(site.target.read_bytes()[:-9])
    assert site.back_up().is_as_asked
    site.home = site.restore()[0]
    assert site.back_up().is_as_asked and site.back_up().is_as_asked


# What it holds


def test_links_are_followed_and_each_other_file_is_in_it_or_named(site):
    for name in ("home/notebooks", "home/agents/ivy", "days/memory", "disk/notes.md", "home/profiles"):
        site.spoil("linked", name)
    (site.root / "home/notebooks/global/up").symlink_to(site.root / "home/notebooks")
    site.write("home/state/unmasked/1", "hunter2")
    (site.root / "home/notebooks/global/raw.md").symlink_to(site.root / "home/state/unmasked/1")
    taken = ("days/memory/topics/mail.md", "home/agents/gone/notes.md", "home/agents/gone/days/2026-01-01.md")
    named = ("days/memory/plan.png", "days/memory/secrets.md", "home/stray.md", "home/agents/gone/keys.md")
    for name in taken:
        site.write(name)
    for name in (*named, "disk/env", "home/agents/ivy/checkout/.git/HEAD", "home/agents/ivy/checkout/a.md"):
        site.write(name, "KEY=hunter2")
    site.write("notebook/.shiftlog-notebook")
    site.agents["dray"]["env_file"] = f"{site.root}/disk/env"
    site.save()
    made = site.back_up()
    assert made.is_as_asked and {*FILES, *taken} <= site.texts_in()
    assert b"hunter2" not in gzip.decompress(site.target.read_bytes())
    assert {line.partition(" (")[0].removeprefix(f"{site.root}/") for line in made.not_held} == {
        *(*named, "disk/env", "home/agents/ivy/checkout", "notebook"),
        *("home/notebooks/global/up", "home/notebooks/global/raw.md"),
    }


def test_a_history_in_a_folder_of_notes_may_be_pruned(site):
    site.agents["ivy"]["notes"] = "agents/ivy"
    site.save()
    site.write("home/agents/ivy/history/2026-05-05T000000Z-shift-2.md", "Later")
    site.back_up()
    (site.root / "home/agents/ivy/history/2026-05-04T000000Z-shift-1.md").unlink()
    assert site.back_up().is_as_asked and "Later" in site.texts_in()


def test_a_removed_agents_files_outside_the_home_stay_in_it(site):
    files.write(site.home.snapshots("dray", site.root / "disk/notes.md") / "lost.md", "A lost entry")
    site.back_up()
    del site.agents["dray"]
    site.save()
    assert site.back_up().is_as_asked and site.back_up().is_as_asked
    site.spoil("missing", "disk")
    assert site.back_up().kept and {*FILES, "A lost entry"} <= site.texts_in()


def test_notes_whose_link_leads_nowhere_now_are_restored_and_used(site):
    site.back_up()
    site.spoil("dangling", "disk/notes.md")
    assert load(site.restore()[0]).agents["dray"].notes.read_text() == "disk/notes.md"


def test_a_home_that_cannot_be_written_is_backed_up_whole(site, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def connect_elsewhere(path):
        if path == site.home.journal:
            raise sqlite3.OperationalError("disk I/O error")
        return connect(path)

    connect = database._connect
    with site.journal() as journal:  # open, so that the message is only in the write-ahead log
        journal.inbox.add("dray", MessageKind.SEND, PAT, NOW, text="Pay the rent")
        before = every_file(site.home.root)
        with monkeypatch.context() as patch:
            patch.setattr(files, "write", refuse)
            patch.setattr(database, "_connect", connect_elsewhere)
            assert site.back_up().is_as_asked and site.back_up().is_as_asked
        assert every_file(site.home.root) == before
    assert {*FILES, "Pay the rent"} <= site.texts_in() and site.back_up().is_as_asked


# Rotation


def days_in(site):
    return sorted(path.name.split("-", 2)[2].removesuffix(".tar.gz") for path in site.target.parent.iterdir())


def may(*numbers):
    return [f"2026-05-{number}" for number in numbers]


def test_days_with_gaps_rotate_out_no_whole_backup(site):
    for day in range(-9, 0):
        site.daily(NOW + day * DAY)
    undo = site.spoil("missing", "disk")
    for day in range(9):
        site.daily(NOW + day * DAY)
    assert days_in(site) == [*may(*range(13, 20)), *(f"{day}.incomplete" for day in may(*range(22, 29)))]
    undo()
    for day in range(9, 16):
        site.daily(NOW + day * DAY)
    assert len(days_in(site)) == 7 and "incomplete" not in str(days_in(site))


@pytest.mark.parametrize("error", [730 * DAY, -730 * DAY])
def test_a_clock_that_jumps_pushes_out_no_backup_and_stops_none(site, error):
    for day in range(-7, 0):
        site.daily(NOW + day * DAY)
    wrong = site.daily(NOW + error).path
    assert set(may(*range(13, 20))) < set(days_in(site))
    assert backup_names.is_due(site.home, site.target.parent, NOW)
    os.utime(site.daily(NOW).path, (NOW, NOW))
    assert set(may(*range(13, 21))) < set(days_in(site))
    assert not backup_names.is_due(site.home, site.target.parent, NOW + 3600)
    for day in range(1, 7):
        assert backup_names.is_due(site.home, site.target.parent, NOW + day * DAY)
        site.daily(NOW + day * DAY)
    assert days_in(site) == may(*range(20, 27)) and not wrong.exists()


def test_names_in_the_future_take_none_of_the_seven_places():
    def names(start, how_many):
        return [f"shiftlog-ab-{start + timedelta(day)}.tar.gz" for day in range(how_many)]

    good, future = names(date(2026, 5, 13), 8), names(date(2028, 1, 1), 9)
    assert set(backup_names.surplus([*good, *future], good[-1:], NOW)) & set(good) == {good[0]}


# Any sequence

MAY_BE_BLANK = ("role.md", "instructions.md", ".toml", "tea.md", "shift-1.md")
SPOILS = st.tuples(
    st.sampled_from(["missing", "linked", "unreadable", "dangling", "circular", "emptied", "pipe"]),
    st.sampled_from([*FILES, *FOLDERS]),
) | st.tuples(st.just("damaged"), st.sampled_from(["header", "inbox", "usage"]))
ROUNDS = st.tuples(
    st.lists(SPOILS, max_size=2), st.booleans(), st.sampled_from([0, 1, 1, 1, 730, -730]), st.booleans()
)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(ROUNDS, min_size=1, max_size=6))
@example([([("missing", "disk")], True, 1, False)] * 9)
def test_the_newest_whole_backup_survives_and_exit_0_means_that_a_restore_has_everything(rounds):
    """Each round adds an entry, spoils some parts, backs up, and mends them. Some cut their backup short."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        site, now = Site(Path(folder).resolve(), patch), NOW
        newest = dict.fromkeys((False, True))
        texts, sound_journal = set(FILES), site.home.journal.read_bytes()
        for number, (spoils, is_daily, days, is_cut) in enumerate(
            [([], False, 0, False), ([], True, 0, False), *rounds]
        ):
            site.write(entry := f"days/memory/2026-06-{number + 1:02}.md")
            texts.add(entry)
            undos, blanked = [], set()
            for how, name in spoils:
                if how == "damaged":
                    site.home.journal.write_bytes(sound_journal)
                    damage_journal(site.home.journal, name)
                elif os.path.exists(site.root / name):
                    undos.append(site.spoil(how, name))
                    blanked |= {name} if how == "emptied" and name.endswith(MAY_BE_BLANK) else set()
            now += days * DAY
            made = site.daily(now) if is_daily else site.back_up(at=now)
            for undo in reversed(undos):
                undo()
            site.home.journal.write_bytes(sound_journal)

            if all(how == "linked" for how, _ in spoils):
                assert made.is_as_asked
            if made.is_as_asked:
                assert all(how != "damaged" for how, _ in spoils)
                assert texts - blanked <= site.texts_in(made.path)
                newest[is_daily] = (made.path, made.path.read_bytes())
            else:
                assert made.left_out and site.restore(made.path)[1].gaps == made.left_out
                if is_cut:
                    made.path.write_bytes(made.path.read_bytes()[:-9])
            assert all(path.read_bytes() == raw for path, raw in filter(None, newest.values()))


# What waited


def post(site, at, text):
    stamp = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S +00:00")
    with site.config.board.open("a") as board:
        board.write(f"\n\n## {stamp} [ivy] {text}\n")


def fill(site):
    """A wake that has come, an open question, an answer, a message, one that was being typed, and a job."""
    post(site, NOW - 60, "To dray (wake): Old news")
    post(site, NOW - 50, "To pat (question): Which bank?")
    post(site, NOW - 40, "To pat (question): Which day?")
    with site.journal() as journal:
        BoardWatch(journal).look(site.config, NOW)
        journal.inbox.end(journal.inbox.all_waiting()[0].id, DeliveryResult.DELIVERED, NOW)
        journal.inbox.add("ivy", MessageKind.ANSWER, PAT, NOW, text="The old bank")
        journal.incidents.close_one(1, None, NOW)
        journal.inbox.add("dray", MessageKind.SEND, Sender(Speaker.AGENT, "ivy"), NOW, text="Pay " * 100)
        typed = journal.inbox.add("dray", MessageKind.SEND, PAT, NOW, text="Sell the van")
        journal.inbox.hand_over(typed, 1, Route.TYPED)
        journal.slots.move(slots.of_job("dray", "mail"), Cursor(), Cursor("UTC", NOW + 5, NOW - DAY))
        journal.save("ivy", State(orders=Orders(wanted=False)), [], NOW)


def open_ones(journal, kind):
    return {one.id: one.text for one in journal.incidents.all_open() if one.kind is kind}


def waiting(journal):
    return [message.text for message in journal.inbox.all_waiting()]


@pytest.mark.parametrize("damage", [None, "usage"])
def test_after_a_restore_what_waited_is_within_reach_and_nothing_comes_twice(site, damage):
    site.agents["dray"]["jobs"] = [{"name": "mail", "at": "0 9 * * *", "say": "Read it"}]
    site.save()
    fill(site)
    post(site, NOW - 30, "To dray (wake): Waiting")
    with site.journal() as journal:
        BoardWatch(journal).look(site.config, NOW)
    post(site, NOW - 20, "To dray (wake): Not seen yet")
    if damage:
        damage_journal(site.home.journal, damage)
    assert bool(site.back_up().left_out) == bool(damage)
    site.home, done = site.restore()
    kept = {path.read_text(): path for path in site.home.undelivered.iterdir()}
    assert kept.keys() == {"The old bank", "Pay " * 100, "Sell the van"}
    assert '"mail" has been due' in str(done.remarks) and "posts that were waiting" in str(done.remarks)
    with site.journal() as journal:
        BoardWatch(journal).look(site.config, Clock().wall())
        assert waiting(journal) == [] and not journal.slots.get(slots.of_job("dray", "mail")).next_slot
        assert open_ones(journal, IncidentKind.QUESTION) == {1: "Which bank?", 2: "Which day?"}
        told = str(open_ones(journal, IncidentKind.UNDELIVERED))
        assert all(str(path) in told for path in kept.values()) and "from ivy (agent)" in told
    assert kept.keys() <= site.texts_in(site.back_up().path)


@pytest.mark.parametrize("part", ["usage", "inbox", "posts_seen", "incidents", "slots", "agents", "header"])
def test_what_waited_in_a_damaged_journal_is_kept_or_its_loss_is_named(site, part):
    fill(site)
    damage_journal(site.home.journal, part)
    journal, news = opening.open_or_replace(site.config, NOW + 10)
    with journal:
        post(site, NOW + 20, "To dray (wake): Fresh news")
        BoardWatch(journal).look(site.config, NOW + 20)
        *old, fresh = waiting(journal)
        assert "Fresh news" in fresh and "Old news" not in str(old)
        is_kept = {
            "Queued messages": old == ["The old bank", "Pay " * 100],
            "job or restart": journal.slots.get(slots.of_job("dray", "mail")).next_slot == NOW + 5,
            "stopped may start": not journal.agent("ivy").state.orders.wanted,
        }
        assert all(kept != (words in news) for words, kept in is_kept.items()), news
        assert sum(is_kept.values()) == {"header": 0, "inbox": 2, "slots": 2, "agents": 2}.get(part, 3)
        assert "Which day?" in open_ones(journal, IncidentKind.QUESTION).values()
        if part == "usage":
            assert open_ones(journal, IncidentKind.QUESTION) == {2: "Which day?"}
            assert "Sell the van" in str(open_ones(journal, IncidentKind.UNDELIVERED))
            assert journal.incidents.next_alert(0).incident.kind is IncidentKind.UNDELIVERED


@pytest.mark.slow
def test_whichever_page_is_damaged_the_files_come_back_and_no_message_goes_unsaid(site):
    fill(site)
    with site.journal() as journal:
        for number in range(12):
            journal.inbox.add("dray", MessageKind.SEND, PAT, NOW, text=f"{number} " * 700)
        texts = set(waiting(journal))
    raw = site.home.journal.read_bytes()
    for start in range(0, len(raw), PAGE):
        holed = raw[:start] + bytes(PAGE) + raw[start + PAGE :]
        for spoiled in (holed, raw[:start]) if start % (5 * PAGE) == PAGE else (holed,):
            site.home.journal.write_bytes(spoiled)
            home, done = site.restore(site.back_up(site.root / f"{start}-{len(spoiled)}.tar.gz").path)
            found = {raw.decode(errors="replace") for raw in every_file(home.root).values()}
            assert set(FILES) - {"home/board/board.md"} <= found
            assert texts <= found or "Queued messages" in str(done.remarks), start


def test_a_journal_that_is_gone_is_missed(site):
    fill(site)
    files.write(site.home.holder_lock("dray"), "1")
    site.home.journal.unlink()
    assert "gone or empty" in site.back_up().left_out[0] and site.restore()[1].agents == ["dray", "ivy"]
    journal, news = opening.open_or_replace(site.config, NOW + 10)
    with journal:
        BoardWatch(journal).look(site.config, NOW + 10)
        assert "Queued messages" in news and waiting(journal) == []


def test_the_last_releases_backup_of_a_damaged_journal_restores(site):
    site.back_up()
    with closing(sqlite3.connect(old := site.root / "old.db")) as journal:
        for migrate in MIGRATIONS[:2]:
            migrate(journal, "pat")
        journal.executescript(
            "PRAGMA user_version = 2; INSERT INTO inbox (agent, kind, sender, key, queued_at, excerpt, text)"
            " VALUES ('dray', 'send', 'pat', 'send-1', 1, 'Pay', 'Pay the rent')"
        )
    damage_journal(old, "handovers")

    def swap(member, content):
        if member.name == "manifest.json":
            manifest = json.loads(content)
            manifest["digests"]["journal.db"] = hashlib.sha256(old.read_bytes()).hexdigest()
            content = json.dumps(manifest).encode()
        return (
            old.read_bytes() if member.name == "journal.db" else as_the_last_release_wrote_it(member, content)
        )

    site.target.write_bytes(repacked(site.target.read_bytes(), swap))
    assert "from pat (owner)" in str(site.restore()[1].remarks)
    assert {*FILES, "Pay the rent"} <= site.texts_in()


def test_a_record_that_cannot_be_read_stops_no_backup(site):
    site.back_up()
    (site.home.state / "backups.json").write_text("{broken")
    site.spoil("missing", "disk/notes.md")
    assert site.back_up().kept and record.load(site.home).expected


def test_no_backup_goes_to_the_mount_point_of_a_disk_that_is_away(tmp_path, monkeypatch):
    site = Site(tmp_path.resolve(), monkeypatch)
    mounted = {Path("/"), site.target.parent}
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path) in mounted)
    site.back_up()
    disks.check_present(site.home, site.target, accept_missing=False)

    mounted.remove(site.target.parent)
    disks.check_present(site.home, site.root / "elsewhere.tar.gz", accept_missing=False)
    with pytest.raises(ShiftlogError, match="is not mounted"):
        disks.check_present(site.home, site.target.parent / "daily", accept_missing=False)

    disks.check_present(site.home, site.target, accept_missing=True)
    assert record.load(site.home).disks == []
