"""What has been typed into a chat, and who sent it.

To a harness, all that we type looks like a person's keys. Its transcript also loses a message that was still
queued, and may not exist at all. `send` needs no daemon, so this is a file that both append to.
history/recorder.py reads it.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shiftlog.messages.sender import Sender, Speaker

BY_HOOK = "by-hook-"  # begins the key of words that a hook gave the chat, which no transcript marks


class Sent(NamedTuple):
    """One line of the file."""

    at: float
    key: str
    by: str  # a Speaker
    typed: str | None  # None if the message with this key did not reach the chat after all
    name: str = ""  # the sender's
    text: str | None = None  # the sender's own words, if they were typed inside others


def add(path: Path, key: str, sender: Sender, typed: str, text: str, at: float) -> None:
    _append(path, Sent(at, key, sender.by, typed, sender.name, None if text == typed else text))


def retract(path: Path, key: str, at: float) -> None:
    _append(path, Sent(at, key, Speaker.UNKNOWN, None))


def _append(path: Path, sent: Sent) -> None:
    """A failure must not keep a message from the chat. Its tag then keeps it from passing for the owner's."""
    with (
        suppress(OSError),
        open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", 0) as file,
    ):
        file.write(json.dumps(sent).encode() + b"\n")


def read(path: Path, offset: int) -> tuple[list[Sent], int]:
    """What was added from a byte on, and where that ends."""
    lines = []
    with suppress(FileNotFoundError), open(path, "rb") as file:
        file.seek(offset)
        lines = file.read().split(b"\n")[:-1]
    sent = []
    for line in lines:
        with suppress(ValueError, TypeError):
            sent.append(Sent(*json.loads(line)))
    return sent, offset + sum(len(line) + 1 for line in lines)
