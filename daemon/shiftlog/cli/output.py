"""Printing a command's answer, as text or as JSON, with its secrets masked."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache

from shiftlog.cli.arguments import Arguments
from shiftlog.masking.masker import mask
from shiftlog.text.quoting import with_plain_addresses

_BAD = (
    r"^!|(?<=  )(?:failed|failing|blocked|logged-out|out-of-credit|unresponsive|suspended|missing|gone)\b"
    r"|\b(?:forced, no notes|crashed)(?=  |$)"
)
_GOOD = r"(?<=  )verified\b"


def as_json(value: object) -> str:
    return json.dumps(value, indent=2 if sys.stdout.isatty() else None)


def print_json(value: object) -> None:
    print(as_json(_masked(value, cache(mask))))  # many values repeat


def _masked(value: object, masker: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return {key: _masked(item, masker) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item, masker) for item in value]
    return masker(value) if isinstance(value, str) else value


def print_lines(lines: Iterable[str]) -> None:
    print(with_plain_addresses(mask("\n".join(lines))), flush=True)  # no harness attaches files in output


def print_either(args: Arguments, value: object, *lines: str) -> None:
    """Print `value` for --json, and otherwise `lines`."""
    if args.json:
        print_json(value)
    else:
        print_lines(lines)


def coloured(lines: list[str]) -> list[str]:
    """The lines with good and bad words in colour, on a terminal that has not refused colour."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return lines
    marked = (re.sub(_BAD, "\x1b[1;31m\\g<0>\x1b[0m", line) for line in lines)
    return [re.sub(_GOOD, "\x1b[32m\\g<0>\x1b[0m", line) for line in marked]
