"""Writing, archiving and keeping versions of a notes file."""

import tempfile
from collections import Counter
from datetime import UTC
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.changes import Editor
from shiftlog.home import Home
from shiftlog.notes import file, marks
from shiftlog.notes.reading import reader
from shiftlog.notes.safekeeping import versions
from shiftlog.notes.writing import archive, writer
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock
from support.awkward import awkward

NOW = 1_800_000_000


def read(path):
    return reader.parse(file.read(path).text, UTC, NOW, path.name)


@given(st.lists(awkward, min_size=1, max_size=4))
def test_what_is_written_reads_back_and_imitations_stay_text(said):
    said = [printable(words).strip() for words in said]
    assume(all(said))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.md")
        writer.mark_handover(path, "Handover", "ABCDEF", NOW - 10, UTC)
        for number, words in enumerate(said):
            writer.add_entry(path, "dray", words, NOW + number, UTC)
        notes = read(path)
        assert [(entry.at, entry.text) for entry in notes.entries] == list(enumerate(said, NOW))
        assert notes.receipts == [] and marks.latest_code(path.read_text()) == "ABCDEF"


def test_ordinary_markdown_is_written_as_it_is(tmp_path):
    body = (
        "Done\n### Details\n- 3 tests fail\n1. step\n```sh\n# comment\n2026-10-05 10:00 log\n```\n\\begin{x}"
    )
    writer.add_entry(tmp_path / "n.md", "dray", body, NOW, UTC)
    assert (tmp_path / "n.md").read_text().endswith(f"[dray] {body}\n")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_keeps_its_form(tmp_path, encoding, newline):
    old = "".join(f"## 2026-10-0{day} 09:00 – café {'x' * 300}\n" for day in (1, 2, 3))
    real, link = tmp_path / "real.md", tmp_path / "notes.md"
    real.write_bytes(
        f"---\ntitle: Mine\n---\n# Notes\n{old}".rstrip().replace("\n", newline).encode(encoding)
    )
    real.chmod(0o640)
    link.symlink_to(real)
    start = real.read_bytes()[:8]
    assert [entry.text[:4] for entry in read(link).entries] == ["café"] * 3

    writer.add_entry(link, "dray", "naïve\nsecond line", NOW, UTC)
    writer.mark_handover(link, "Handover", "ABCDEF", NOW, UTC)
    writer.sign(link, "dray", "abcdef", "déjà vu", NOW, UTC)
    assert len(archive.shrink(link, 1000, UTC, NOW).entries) == 2

    saved = real.read_bytes().decode(encoding)
    assert saved.startswith(f"---{newline}title: Mine{newline}---{newline}Picked up ") and "déjà vu" in saved
    assert saved.count("\n") == saved.count(newline) and real.read_bytes()[:8] == start
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert read(link).entries[-1].text == "naïve\nsecond line"
    assert (tmp_path / "notes-archive/2026-10.md").stat().st_mode & 0o007 == 0


def test_an_editors_save_during_a_rewrite_is_kept(tmp_path):
    path, saves = tmp_path / "notes.md", ["edited\n"]
    path.write_text("old\n")

    def change(raw):
        if saves:
            (tmp_path / "swap").write_text(saves.pop())
            (tmp_path / "swap").replace(path)
        return b"receipt\n" + raw

    file.rewrite(path, change)
    assert path.read_text() == "receipt\nedited\n"


blocks = st.sampled_from(
    [
        "## 2026-0{m}-1{d} 09:00:00 +00:00 [dray] entry {n}\nbody {n}\n",
        "## 2026-0{m}-1{d}\nabout the day {n}\n- 09:00 early {n}\n- 15:00 late {n}\n  more {n}\n",
        "## Log {n}\n- 2026-0{m}-1{d} 10:00 JST bullet {n}\n- 11:00 after {n}\n",
        "## Table {n}\n| When | What |\n|---|---|\n| 2026-0{m}-1{d} 10:00 | row {n} |\n",
        "## STANDING {n}\nSTANDING rule {n}\n",
        "## 2026-0{m}-1{d} 10:00:00 +00:00 [shiftlog] Handover {n}. Pick-up code: ABCDEF\n",
        "## 1{d}/0{m}/2026 slashed {n}\n```\n## 2026-01-01 fenced {n}\n```\n",
    ]
)


@given(st.lists(st.tuples(blocks, st.integers(1, 9), st.integers(0, 9)), max_size=25), st.integers(100, 900))
def test_archiving_loses_nothing(chosen, budget):
    before = "# STANDING title\n\n" + "\n".join(b.format(m=m, d=d, n=n) for n, (b, m, d) in enumerate(chosen))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.md")
        path.write_text(before)
        old = read(path)
        archive.shrink(path, budget, UTC, NOW)
        after, new = path.read_text(), read(path)
        stored = "".join(month.read_text() for month in archive.folder(path).glob("*"))
        assert not Counter(filter(None, before.split("\n"))) - Counter((after + stored).split("\n"))
        assert all(old.source(entry) in after + stored for entry in old.entries)
        assert after.count("STANDING") == before.count("STANDING")
        assert max((e.at for e in new.entries), default=0) == max((e.at for e in old.entries), default=0)
        assert (archive.POINTER in after) == bool(stored)


def test_an_edit_is_not_a_loss_and_snapshots_are_capped(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "VERSIONS_KEPT", 3)
    kept = versions.FileVersions(tmp_path / "notes.md", tmp_path / "snapshots", UTC, Clock())
    for n in range(5):
        kept.snapshot(f"## 2026-10-05 09:00 Fixd the tests\nversion {n}\n## 2026-10-06\nA day\n".encode())
    edited = "## 2026-10-05 09:00 Fixed the tests\nversion 4\n## 2026-10-06\n- 10:00 now with times\n"
    assert kept.vanished(edited.encode(), reader.parse(edited, UTC, NOW)) is None
    assert [version.read_text().split("\n")[1] for version in kept.versions()] == [
        f"version {n}" for n in (2, 3, 4)
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("last_line_is_ended", [True, False])
def test_the_last_entry_of_a_file_can_be_unpinned(tmp_path, line_end, last_line_is_ended):
    path, heading = tmp_path / "notes.md", f"## 2026-10-05 15:40:12 +01:00 [dray] Never on Sundays{line_end}"
    path.write_bytes((heading + marks.PIN + line_end * last_line_is_ended).encode())
    agenda = Agenda(Home(tmp_path), "dray", path, UTC)
    Editor(agenda, 2e9, "pat").end(agenda.open_items(2e9)[0].id)
    assert path.read_bytes().startswith(f"{heading}(ended) ".encode()) and agenda.open_items(2e9) == []
