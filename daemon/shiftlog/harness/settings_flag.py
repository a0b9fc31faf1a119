"""Merging the values of a flag that takes JSON, for a harness that heeds only the last of them."""

import json
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from shiftlog.config.keys import read_text
from shiftlog.errors import ShiftlogError
from shiftlog.system import files


def split(words: Sequence[str], flag: str | None, cwd: Path) -> tuple[list[str], list[Any]]:
    """The words without `flag`, and each of its values, read."""
    others, values, remaining = [], [], iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if flag and name == flag:
            values.append(_read(flag, value if equals else next(remaining, ""), cwd))
        else:
            others.append(word)
    return others, values


def merge(words: Sequence[str], flag: str | None, cwd: Path, file: Path) -> list[str]:
    """The words with `flag` only once. Several values are merged in `file`, as they may hold secrets."""
    others, values = split(words, flag, cwd)
    if not flag or len(values) < 2:
        return list(words)
    files.write(file, json.dumps(reduce(_merged, values)))
    return [flag, str(file), *others]


def _read(flag: str, value: str, cwd: Path) -> Any:
    is_inline = value.lstrip().startswith("{")
    try:
        return json.loads(value if is_inline else read_text(cwd / os.path.expanduser(value)))
    except ValueError as error:
        raise ShiftlogError(
            f"{flag} {'in its command' if is_inline else value} is not JSON: {error}."
        ) from None


def _merged(earlier: Any, later: Any) -> Any:
    """Tables and lists are joined. Otherwise the later wins."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: _merged(earlier.get(name), value) for name, value in later.items()}
    return [*earlier, *later] if isinstance(earlier, list) and isinstance(later, list) else later
