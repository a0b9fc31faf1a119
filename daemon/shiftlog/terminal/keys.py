"""Tells a person's keys from what their terminal says by itself, and keeps the unsent ones."""

import re

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"
UNSENT_LIMIT = 200_000

_REPORT = re.compile(
    rb"\x1b\[[IO]"  # focus
    rb"|\x1b\[<[\d;]+[Mm]|\x1b\[M...|\x1b\[\d+;\d+;\d+M"  # mouse
    rb"|\x1b\[[?>=][\d;]*\$?[cunyRm]|\x1b\[[\d;]+(?:[Rnt]|\$y)"  # answers to queries
    rb"|\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)",
    re.DOTALL,
)
# Enter and Ctrl-C, plain or in the kitty protocol. The named groups match an Enter that sends nothing:
# one inside a paste, or after a backslash or Alt.
_SENT_OR_PASTED = re.compile(
    rb"(?P<paste>\x1b\[200~.*?(?:\x1b\[201~|\Z))|(?P<newline>[\\\x1b]\r)|[\r\x03]|\x1b\[(?:13(?:;1)?|99;5)u",
    re.DOTALL,
)


def typed(chunk: bytes) -> bytes:
    """What a person typed: `chunk` without the terminal's reports of focus, the mouse and the like."""
    return _REPORT.sub(b"", chunk)


def unsent(keys: bytes) -> bytes:
    """The keys since the last Enter or Ctrl-C."""
    start = 0
    for match in _SENT_OR_PASTED.finditer(keys):
        if not match.lastgroup:
            start = match.end()
    return keys[start:][-UNSENT_LIMIT:]


def as_text(keys: str) -> str:
    """What a person's keys add up to, ignoring cursor movement. Enter is a new line."""
    letters: list[str] = []
    for key in re.sub(r"\x1bO.|\x1b\[[0-?]*[ -/]*[@-~]", "", keys):
        if key in "\x7f\b":
            del letters[-1:]
        elif key == "\x15":
            letters.clear()
        elif key >= " " or key in "\t\n\r":
            letters.append(key)
    return re.sub(r"\r\n?", "\n", "".join(letters))


def without_sending(text: str, *, can_paste: bool) -> bytes:
    """The keys that put `text` in an input box, none of which is an Enter."""
    if can_paste:
        return PASTE_START + text.encode() + PASTE_END
    return re.sub(r"[\t\n]", " ", text).encode()
