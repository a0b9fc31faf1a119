"""Merging our settings with the user's, in a flag or a variable of which a harness heeds one value."""

import json
import os
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from shiftlog.config.keys import read_text
from shiftlog.errors import ShiftlogError
from shiftlog.system import files

_RULE_FROM_ITS_FILE = re.compile(r"^((?:Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\()/(?!/)")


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


def merge_variable(env: dict[str, str], name: str | None, ours: Any) -> dict[str, str]:
    """The environment with our settings added to the JSON in the variable `name`."""
    if not name:
        return env
    try:
        own = {**json.loads(env.get(name) or "{}")}
    except (ValueError, TypeError):
        raise ShiftlogError(f"{name} in its environment must be a JSON object, with no comments.") from None
    return env | {name: json.dumps(_merged(own, ours))}


def _read(flag: str, value: str, cwd: Path) -> Any:
    is_inline = value.lstrip().startswith("{")
    path = Path(os.path.abspath(cwd / os.path.expanduser(value)))
    try:
        settings = json.loads(value if is_inline else read_text(path))
    except ValueError as error:
        raise ShiftlogError(
            f"{flag} {'in its command' if is_inline else value} is not JSON: {error}."
        ) from None
    return settings if is_inline else _anchored(settings, path.parent)


def _anchored(value: Any, folder: Path, keys: tuple[str, ...] = ()) -> Any:
    """Settings with each path that starts at `folder` made absolute, so that it means the same when moved.

    These are Claude Code's two kinds: `/path` in a permission rule, and a relative path in its sandbox.
    """
    if isinstance(value, dict):
        return {name: _anchored(item, folder, (*keys, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder, keys) for item in value]
    if isinstance(value, str) and keys[:1] == ("permissions",):
        start = re.sub(r"[][(){}*\\]", "?", str(folder).rstrip("/"))  # no rule can quote these
        return _RULE_FROM_ITS_FILE.sub(lambda rule: f"{rule[1]}/{start}/", value)
    if isinstance(value, str) and keys[:2] == ("sandbox", "filesystem") and not value.startswith(("/", "~")):
        return os.path.normpath(folder / value)
    return value


def _merged(earlier: Any, later: Any) -> Any:
    """Tables and lists are joined. Otherwise the later wins."""
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {name: _merged(earlier.get(name), value) for name, value in later.items()}
    return [*earlier, *later] if isinstance(earlier, list) and isinstance(later, list) else later
