"""What has been typed into a chat for others, and for whom.

A transcript does not say who sent a message, loses one that was still queued, and may not exist at all.
`send` needs no daemon, so this is a file that both append to.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Sent(NamedTuple):
    at: float
    key: str
    by: str  # a Speaker of the history
    text: str | None  # None if the message with this key did not reach the chat after all


def add(path: Path, key: str, by: str, text: str | None) -> None:
    """A failure here must not keep a message from the chat."""
    with (
        suppress(OSError),
        open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb", 0) as file,
    ):
        file.write(json.dumps(Sent(time.time(), key, by, text)).encode() + b"\n")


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
