"""The kinds of value that a key can take. Each reader returns the value or raises ValueError."""

import os
import re
import shlex
import zoneinfo
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from shiftlog.errors import did_you_mean
from shiftlog.times import durations

Reader = Callable[[Any], Any]

_QUOTED_LIMIT = 60  # characters of a wrong value that an error repeats


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {_described(value)}.")
    if "\0" in value:
        raise ValueError("text cannot hold a NUL character.")
    return value


def word(value: Any) -> str:
    """Text that is not blank, without the space around it."""
    if not text(value).strip():
        raise ValueError("this cannot be empty.")
    return text(value).strip()


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false with no quotes, not {_described(value)}.")
    return value


def number(least: int, most: int) -> Reader:
    def read(value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, int):
            raise ValueError(f"expected a whole number, not {_described(value)}.")
        if not least <= value <= most:
            raise ValueError(f"{value} is out of range. Use {least} to {most}.")
        return value

    return read


def amount(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 1e6:
        raise ValueError(f"expected a number such as 3.0, with no quotes, not {_described(value)}.")
    return float(value)


def tokens(value: Any) -> int:
    """A number of tokens, which may be written like "500k" or "20M"."""
    match = re.fullmatch(r"(\d{1,13}(?:\.\d+)?) ?([kmb]?)", str(value).strip().lower().replace(",", ""))
    if not match or (total := int(float(match[1]) * 1000 ** " kmb".index(match[2] or " "))) < 1:
        raise ValueError(
            f'{_described(value)} is not a number of tokens. Write it like 500000, "20M" or "off".'
        )
    return total


def person(value: Any) -> str:
    if not re.fullmatch(r"\w[\w .,'’@-]{0,59}", word(value)) or word(value).lower() == "shiftlog":
        raise ValueError('a name takes up to 60 letters, digits and spaces, and cannot be "shiftlog".')
    return word(value)


def duration(value: Any) -> float:
    """A duration, in seconds. Only zero may be written with no unit."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if value == 0:
            return 0.0
        raise ValueError(
            f'{value} has no unit. Write it in quotes, such as "{abs(value)}s" or "{abs(value)}m".'
        )
    return durations.parse(text(value))


def timeout(value: Any) -> float:
    """A duration that is longer than zero."""
    if (seconds := duration(value)) <= 0:
        raise ValueError("this must be longer than zero.")
    return seconds


def or_off(read: Reader) -> Reader:
    """A reader that gives None for "off" or false, and passes any other value to `read`."""
    return lambda value: None if value is False or str(value).lower() == "off" else read(value)


def path(value: Any) -> Path:
    """A path, in which a leading ~ or $HOME is expanded. It may still be relative."""
    return Path(os.path.expanduser(re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", word(value))))


def listed(read: Reader) -> Reader:
    """A reader of a list whose items `read` checks. A single value stands for a list of one."""
    return lambda value: tuple(read(item) for item in (value if isinstance(value, list) else [value]))


def command(value: Any) -> tuple[str, ...]:
    """A program and its arguments, from a list or from text that is split as a shell would."""
    if not isinstance(value, str | list):
        raise ValueError(f'expected a list such as ["program", "--flag"], not {_described(value)}.')
    words = [text(item) for item in (shlex.split(value) if isinstance(value, str) else value)]
    if not words or not words[0].strip():
        raise ValueError("the command is empty.")
    return (os.path.expanduser(words[0]), *words[1:])


def pattern(value: Any) -> str:
    word(value)
    try:
        re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}.") from None
    return text(value)


def table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a table, not {_described(value)}.")
    return value


def environment(value: Any) -> dict[str, str]:
    """A table of variables. Errors name them and never quote their values, which may be secrets."""
    if not isinstance(value, dict):
        raise ValueError('expected a table such as { NAME = "value" }.')
    for name, item in value.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("variable names take letters, digits and _.")
        if not isinstance(item, str | int) or isinstance(item, bool) or "\0" in str(item):
            raise ValueError(f"{name} must be text in quotes.")
    return {name: str(item) for name, item in value.items()}


def one_of(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if value not in choices:
            hint = did_you_mean(str(value), list(choices))
            raise ValueError(f"expected one of {', '.join(choices)}, not {_described(value)}.{hint}")
        return str(value)

    return read


def zone_name(value: Any) -> str:
    try:
        zoneinfo.ZoneInfo(word(value))
    except (KeyError, OSError, ValueError):
        names = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
        names |= {name.rpartition("/")[2].lower(): name for name in names.values()}
        near = get_close_matches(word(value).lower(), names, n=1)
        hint = f'Did you mean "{names[near[0]]}"?' if near else 'Use a name such as "Europe/London".'
        raise ValueError(f'there is no time zone "{value}". {hint}') from None
    return word(value)


def memory(value: Any) -> int:
    """Bytes, from a size such as "500MB" or "4GiB"."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])(i?)b?", str(value).strip().lower())
    if not match or not float(match[1]):
        raise ValueError(f'{_described(value)} is not a size. Write it like "500MB" or "4GiB".')
    amount, prefix, binary = match.groups()
    base = 1024 if binary else 1000
    power = "kmgt".index(prefix) + 1
    return int(float(amount) * base**power)


def url(*schemes: str) -> Reader:
    """A reader of URLs with one of `schemes`, or any if none is given.

    Errors never quote the URL, since it may hold a token.
    """
    start = re.compile(rf"(?:{'|'.join(schemes) or '[a-z0-9]+'})://", re.IGNORECASE)

    def read(value: Any) -> str:
        if not isinstance(value, str) or not start.match(value):
            raise ValueError(f'expected a URL such as "{schemes[0] if schemes else "ntfy"}://...".')
        return word(value)

    return read


def share(value: Any) -> float:
    """A share of the context: a fraction up to 1 for a percentage, or else a number of tokens."""
    percent = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", str(value).strip())
    if percent and 0 < float(percent[1]) <= 100:
        return float(percent[1]) / 100
    if isinstance(value, int) and value >= 1000:
        return float(value)
    raise ValueError(
        f'expected a share such as "80%", or a number of tokens from 1000 up, not {_described(value)}.'
    )


def _described(value: Any) -> str:
    """What an error calls a wrong value."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list):
        return "a list"
    return f'"{value[:_QUOTED_LIMIT]}"' if isinstance(value, str) else str(value).lower()
