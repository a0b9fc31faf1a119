"""Quoting other people's text, so that commit messages, diffs and file names cannot act in a chat."""

import re

from shiftlog.text.formatting import printable

# Every harness attaches the file behind "@path", with no prompt. None does so for "\@path".
_MENTION = re.compile(r"(?<!\\)\\*@")
_TAG = re.compile(r"\[(\s*shiftlog\s*:\w*)(\]?)", re.IGNORECASE)
_CODE = re.compile(r"(Pick-up code: |\] code )[2-9A-Z]{6}\b")


def defuse(text: str) -> str:
    """Text in which nothing attaches a file, passes for shiftlog's message or gives away a pick-up code."""
    text = _MENTION.sub(r"\\@", printable(text))
    return _TAG.sub(lambda tag: f"({tag[1]}{')' if tag[2] else ''}", _CODE.sub(r"\1(hidden)", text))


def quote(text: str) -> str:
    """Defused text with "> " before each line, so none begins with the "!" or "/" that harnesses run."""
    return "> " + defuse(text).rstrip("\n").replace("\n", "\n> ")


def owners_words(text: str) -> str:
    """The owner's words, quoted with "| ". No other line begins so, since all other text is behind "> "."""
    return "| " + defuse(text).rstrip("\n").replace("\n", "\n| ")


def with_plain_addresses(defused: str) -> str:
    """Defused text with the "@" inside words unescaped, as in kim@example.com.

    Only for a harness that does not take such an "@" for a file.
    """
    return re.sub(r"(?<=[A-Za-z0-9])\\@", "@", defused)
