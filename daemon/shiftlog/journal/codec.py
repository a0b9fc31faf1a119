"""Records as JSON. A missing field takes its default, so fields can be added freely."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def dump(record: Any) -> str:
    """A dataclass as JSON. msgspec's own encoder refuses a file name that is not valid Unicode."""
    return json.dumps(msgspec.to_builtins(record, enc_hook=str), separators=(",", ":"))


def load(kind: type[T], stored: str) -> T:
    """The record that `dump` stored. Raises ValueError if it is not one."""
    return msgspec.convert(json.loads(stored), kind, dec_hook=lambda _, path: Path(path))
