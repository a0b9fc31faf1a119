"""The items of `catch_up`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftlog.config import values
from shiftlog.config.keys import key, read_item

_TIMEOUT_LIMIT = 120  # seconds


@dataclass(frozen=True)
class Extra:
    """A file, or a command's output, that the catch-up quotes."""

    file: Path | None = key(values.path, None, "A file to quote.")
    command: tuple[str, ...] | None = key(
        values.command, None, "A command to run in the agent's folder.", secret=True
    )
    title: str | None = key(values.word, None, "What the seed calls it. Default: its name.")
    timeout: float = key(values.timeout, "20s", "How long the command may take. At most 2m.")


def read(value: Any) -> Extra:
    """Read one item: a table, or in short the text of its `file` or the list of its `command`."""
    if isinstance(value, dict):
        table = value
    elif isinstance(value, list):
        table = {"command": value}
    else:
        table = {"file": value}
    extra = read_item(Extra, table)
    if bool(extra.file) == bool(extra.command):
        raise ValueError("each item takes either `file` or `command`.")
    if extra.timeout > _TIMEOUT_LIMIT:
        raise ValueError("timeout: the limit is 2m, since the new chat waits for it.")
    return extra
