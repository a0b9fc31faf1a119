"""A live history file that a person edits, with and without a crash."""

import codecs
from datetime import UTC
from types import SimpleNamespace

import pytest

from shiftlog.history import appending, markdown
from shiftlog.history.events import Event, Kind
from shiftlog.history.store import ShiftStore
from shiftlog.journal.store import Journal
from shiftlog.messages.sender import Speaker

EDITS = {
    "none": lambda raw: raw,
    "longer": lambda raw: raw.replace(b"Kim", b"[a name that was taken out]"),
    "shorter": lambda raw: raw.replace(b"Kim", b"K"),
    "crlf": lambda raw: raw.replace(b"\n", b"\r\n"),
    "bom": lambda raw: codecs.BOM_UTF8 + raw,
    "utf-16": lambda raw: raw.decode().replace("\n", "\r\n").encode("utf-16"),
}
NAMES = {"longer": "[a name that was taken out]", "shorter": "K"}


class Killed(BaseException):
    pass


def said(*texts):
    """Messages of one second, so that their headings are all the same."""
    return [Event(1000, Kind.MESSAGE, Speaker.OWNER, text) for text in texts]


def texts(path):
    return [event.text for event in markdown.parse(path.read_bytes(), 1)]


@pytest.fixture
def start(tmp_path):
    journal = Journal(tmp_path / "journal.db", owner="Ann")
    config = SimpleNamespace(home=SimpleNamespace(history=lambda _: tmp_path / "history"), zone=UTC)
    yield lambda shift=1: ShiftStore(config, "dray", shift, 900, journal)
    journal.db.close()


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("killed", ["never", "before writing", "after writing"])
def test_an_edited_history_loses_nothing_and_repeats_nothing(start, tmp_path, monkeypatch, edit, killed):
    store, add = start(), appending.add
    store.save(said("ask Kim", "café"), [], [])
    path = tmp_path / "history" / store.progress.file

    def add_and_die(*arguments):
        if killed == "after writing":
            add(*arguments)
        raise Killed

    if killed == "never":
        store.save(said("tell Kim", "three"), [], [])
    else:
        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(appending, "add", add_and_die)
            store.save(said("tell Kim", "three"), [], [])
    path.write_bytes(EDITS[edit](path.read_bytes()))
    store = store if killed == "never" else start()
    store.save([], [], [])
    name = NAMES.get(edit, "Kim")
    expected = [f"ask {name}", "café", f"tell {'Kim' if killed == 'before writing' else name}", "three"]
    assert texts(path) == expected
    store.save(said("four"), [], [])
    start().save([], [], [])
    assert texts(path) == [*expected, "four"]


def test_a_write_that_is_torn_anywhere_is_completed(tmp_path):
    path, title = tmp_path / "shift.md", markdown.title("dray", 1)
    first, *rest = (markdown.render(event, UTC) for event in said("one", "café\nau lait", "three"))
    before, added = (title + first).encode(), "".join(rest).encode()
    for length in range(len(added) + 1):
        path.write_bytes(before + added[:length])
        appending.add(path, title, appending.numbered(rest, before))
        assert texts(path) == ["one", "café\nau lait", "three"]


def test_the_next_shift_completes_the_file_of_the_last(start, tmp_path, monkeypatch):
    store = start()
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(appending, "add", lambda *_: (tmp_path / "missing").read_bytes())
        store.save(said("last words"), [], [])
    start(2)
    assert texts(tmp_path / "history" / store.progress.file) == ["last words"]
