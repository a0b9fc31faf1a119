"""Reading a terminal's output and keys."""

import pytest

from shiftlog.terminal import keys
from shiftlog.terminal.screen import Screen


def test_reports_from_the_terminal_are_not_typing():
    assert keys.typed(b"\x1b[I\x1b[<35;10;5M\x1b[?62;4c\x1b[12;1R\x1b]11;rgb:00/00/00\x1b\\\x1b[O") == b""
    assert keys.typed(b"a\x1b[A\x1b[97u") == b"a\x1b[A\x1b[97u"
    assert keys.unsent(b"sent\rnew \x1b[200~a\rb\x1b[201~") == b"new \x1b[200~a\rb\x1b[201~"


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ("a\x1b[?4m\x1b[<u\x1b[=1;1u\x1b[4:3m\x1b[>4;?m\x1b[?6n\x1b[1;2;3H\x1b[3Jb", "ab"),
        ("a\x1bP+q544e\x1b\\\x1b]0;title\x07b", "ab"),
        ("main\x1b[?1049hother", "other"),
        ("main\x1b[?1049hother\x1b[?1049l!", "main!"),
        ("✔\ufe0f done", "✔\ufe0f done"),
        ("नमस्ते दुनिया? [y/N]", "नमस्ते दुनिया? [y/N]"),
        ("สวัสดี مَرْحَبًا ok", "สวัสดี مَرْحَبًا ok"),
        ("a\u200eb\u2060c \u2068[y/N]\u2069", "abc [y/N]"),
        ("\u0301a" + "b" * 18 + "e\u0301", "a" + "b" * 18 + "e\u0301"),
        ("👩\u200d🔧\x1b[3G!❤\ufe0f\x1b[6G?", "👩\u200d🔧!❤\ufe0f?"),
        ("日本\rx", "x本"),
        ("-\x1b[3b\x1b[s\r\nnext\x1b[u>", "---->\nnext"),
        ("one\r\ntwo\x1b[S", "two"),
    ],
)
def test_the_screen_survives_what_pyte_does_not(stream, expected, step):
    screen, raw = Screen(5, 20), stream.encode()
    for start in range(0, len(raw), step):
        screen.feed(raw[start : start + step])
    assert screen.text() == expected


@pytest.mark.parametrize("emoji", ["👍🏽", "🇮🇳", "👩🏽\u200d🔧", "❤\ufe0f"])
def test_an_emoji_takes_two_columns_so_a_padded_line_does_not_wrap(emoji):
    screen = Screen(3, 10)
    screen.feed(f"{emoji}{emoji}{' ' * 6}\r\nnext".encode())
    assert screen.lines()[:2] == [emoji * 2, "next"]
