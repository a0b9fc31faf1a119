"""Notes that are not in UTF-8."""

import html

import pytest

from shiftlog.errors import ShiftlogError
from shiftlog.notes import file

TEXTS = {
    "cp1251": (
        "Исправил отправку писем и проверил, что отчёты приходят вовремя.",
        "Написал тесты для входа.",
    ),
    "gbk": ("修好了登录页面的问题，并且检查了所有的测试结果，今天可以发布新的版本。", "写了新的测试。"),
    "shift_jis": (
        "今日はメールの送信を直した。明日は報告書を書く予定です。",
        "テストを書きました。",
    ),
}
UNTELLABLE = b"## 2026-05-04 09:00\n" + bytes(range(128, 256)) * 3


@pytest.fixture
def path(office):
    notes = office.root / "old.md"
    office.config["agents"] = {"dray": {"cwd": str(office.root), "notes": str(notes)}}
    office.save()
    return notes


@pytest.mark.parametrize("encoding", TEXTS)
def test_notes_are_read_as_written_before_and_after_a_note(office, path, encoding):
    first, second = TEXTS[encoding]
    path.write_bytes(f"## 2026-05-04 09:00\r\n{first}\r\n".encode(encoding))
    assert first in file.read(path).text
    for added in (second, "Plain English.", "Shipped 🚀"):
        office.run("note", "--agent", "dray", added)
        text = file.read(path).text
        assert first in text and added in html.unescape(text)
    assert second in path.read_bytes().decode(encoding, "replace")


def test_an_encoding_that_cannot_be_told_is_refused_by_the_files_name(office, path):
    path.write_bytes(UNTELLABLE)
    for command in (["notes", "--file", "old.md"], ["note", "--agent", "dray", "Hello"]):
        assert "old.md: the text is not in UTF-8" in office.run(*command, code=1).stderr
    with pytest.raises(ShiftlogError, match=r"old\.md: the text"):
        file.rewrite(path, lambda raw: file.join(*file.split(raw)))
    assert path.read_bytes() == UNTELLABLE
