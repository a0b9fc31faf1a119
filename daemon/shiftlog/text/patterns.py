"""Matching the patterns of configs and profiles, for a limited time.

`re` keeps every thread waiting while it backtracks, so one unlucky pattern would freeze the daemon.
"""

import re
from functools import lru_cache

import regex

from shiftlog.errors import ShiftlogError

TIME_LIMIT = 2.0
Match = regex.Match[str]


def search(pattern: str, text: str, start: int = 0, end: int | None = None) -> Match | None:
    try:
        return _compiled(pattern).search(text, start, end, timeout=TIME_LIMIT)
    except TimeoutError:
        raise _too_slow(pattern) from None


def find_all(pattern: str, text: str) -> list[Match]:
    try:
        return list(_compiled(pattern).finditer(text, timeout=TIME_LIMIT))
    except TimeoutError:
        raise _too_slow(pattern) from None


def keep_groups(pattern: str, text: str) -> str:
    """The text, with each match replaced by those of its groups that took part."""
    try:
        return _compiled(pattern).sub(lambda match: "".join(match.groups("")), text, timeout=TIME_LIMIT)
    except TimeoutError:
        raise _too_slow(pattern) from None


@lru_cache(maxsize=256)
def at_the_end(pattern: str) -> str:
    """A pattern that matches only where `pattern` ends the text. In it, ^ and $ hold at each line."""
    end_of_comment = "\n" if re.compile(pattern).flags & re.VERBOSE else ""
    flags = re.match(r"(?:\(\?[a-zA-Z]+\))*", pattern)
    assert flags
    return rf"(?m){flags[0]}(?:{pattern[flags.end() :]}{end_of_comment})\Z"


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def _too_slow(pattern: str) -> ShiftlogError:
    return ShiftlogError(f"the pattern {pattern!r} takes too long to match. Make it simpler.")
