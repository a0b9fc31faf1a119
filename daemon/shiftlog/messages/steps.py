"""The holder's record of what has been typed. It outlives a daemon, so the next one carries on from it.

The holder writes each named step once. A name is KEY/STEP/..., where KEY is the message's. STEP is `paste`,
`enter`, `clear` (the box was made ready for it) or `remove` (its own text was taken out of the box, unsent).
"""

import re
from typing import NamedTuple
from zlib import crc32

from shiftlog.messages.view import ChatView
from shiftlog.terminal.client import HolderStatus
from shiftlog.text.formatting import squeezed

# The names of the texts that the holder keeps for us.
TAIL = "pasting"  # the end of the message that was pasted last
STEM = "stem"  # the same, without its last word
ENTERED = "entered"  # checksums of the latest messages, as the box drew them
STASHED = "stashed"  # a draft that the harness will put back in the box, as the box drew it
STASHED_WHOLE = "stashed-whole"  # the same, with its long pastes
DRAFT = "draft"  # the drafts that we have taken out of the box

MARK_LENGTH = 24  # characters of a message by which it is known on screen
_ENTERED_KEPT = 100
ONE_WORD = " "  # the stem of a message that is only a word to complete, such as @pat


class Enter(NamedTuple):
    """One press of Enter, and how the chat stood just before it."""

    at: float
    activity: str
    is_by_line: bool  # the terminal was in line mode, where a program that reads a line has it


def marks_of(text: str) -> dict[str, str]:
    """TAIL and STEM for a message. A leading "!" may be drawn as the prompt instead."""
    text = text.removeprefix("!").strip()
    *earlier, last_word = text.split() or [""]
    stem = squeezed("".join(earlier[-MARK_LENGTH:]))[-MARK_LENGTH:]
    return {
        TAIL: squeezed(text.rpartition("\n")[2])[-MARK_LENGTH:] or squeezed(text)[-MARK_LENGTH:],
        STEM: stem or (ONE_WORD if last_word.startswith(("@", "$")) else ""),
    }


def with_entered(status: HolderStatus, drawn: str) -> dict[str, str]:
    """ENTERED, with one more message."""
    checksums = [*status.kept.get(ENTERED, "").split(), *{_checksum(drawn), _checksum(unnumbered(drawn))}]
    return {ENTERED: " ".join(checksums[-_ENTERED_KEPT:])}


def was_entered(status: HolderStatus, drawn: str) -> bool:
    return _checksum(drawn) in status.kept.get(ENTERED, "").split()


def unnumbered(drawn: str) -> str:
    """The text without the number of a long paste, which gets a new one when it is recalled."""
    return re.sub(r"#\d+", "#", drawn)


def _checksum(drawn: str) -> str:
    return f"{crc32(squeezed(drawn).encode()):x}"


def named(status: HolderStatus, key: str, step: str) -> list[str]:
    return [name for name in status.written if name.startswith(f"{key}/{step}/")]


def next_enter(view: ChatView, key: str) -> str:
    number = len(named(view.status, key, "enter"))
    return f"{key}/enter/{number}/{view.at}/{view.activity}/{'line' if view.status.canonical else 'raw'}"


def enters(status: HolderStatus, key: str) -> list[Enter]:
    """The presses that may have sent a message: those since its text was last removed unsent."""
    presses = []
    for name in status.written:
        if name.startswith(f"{key}/enter/"):
            at, activity, mode = name.split("/")[3:] or (str(status.input_at or 0.0), "", "")
            presses.append(Enter(float(at), activity, mode == "line"))
        elif name.startswith(f"{key}/remove/"):
            presses = []
    return presses


def latest(status: HolderStatus) -> str:
    return next(reversed(status.written), "")


def last_pasted(status: HolderStatus) -> str:
    """The key of the message that was pasted last."""
    return next((name.rpartition("/paste/")[0] for name in reversed(status.written) if "/paste/" in name), "")


def last_key_was_enter(status: HolderStatus) -> bool:
    """Whether the chat's latest input was an Enter of ours, with no key of a person's after it."""
    return "/enter/" in latest(status) and (status.typed_at or 0.0) < (status.input_at or 0.0)


def is_unread(status: HolderStatus) -> bool:
    """Whether input waits for the chat. A suspended one reads nothing, whatever its terminal echoes."""
    return bool(status.backlog) or status.unread_since is not None
