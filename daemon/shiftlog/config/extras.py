"""The items of `catch_up`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftlog.config import values as v
from shiftlog.config.keys import key, read_table
from shiftlog.errors import UsageError


@dataclass(frozen=True)
class Extra:
    file: Path | None = key(v.path, None, "A file to quote.")
    command: tuple[str, ...] | None = key(
        v.command, None, "A command to run in the agent's folder.", secret=True
    )
    title: str | None = key(v.word, None, "What the seed calls it. Default: its name.")
    timeout: float = key(v.timeout, "20s", "How long the command may take. At most 2m.")


def read(value: Any) -> Extra:
    """A table; or text for a file, or a list for a command."""
    table = value if isinstance(value, dict) else {"command" if isinstance(value, list) else "file": value}
    try:
        extra = Extra(**read_table(Extra, table, Path(), ""))
    except UsageError as error:
        raise ValueError(str(error).partition(": ")[2]) from None
    if bool(extra.file) == bool(extra.command):
        raise ValueError("each item takes either `file` or `command`.")
    if extra.timeout > 120:
        raise ValueError("timeout: the limit is 2m, since the new chat waits for it.")
    return extra
