"""The kinds of value that a key can take. Each reader returns the value or raises ValueError."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from shiftlog import durations
from shiftlog.errors import did_you_mean

Reader = Callable[[Any], Any]


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text in quotes, not {_kind(value)}.")
    if "\0" in value:
        raise ValueError("text cannot hold a NUL character.")
    return value


def word(value: Any) -> str:
    if not text(value).strip():
        raise ValueError("this cannot be empty.")
    return text(value).strip()


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false with no quotes, not {_kind(value)}.")
    return value


def number(least: int, most: int) -> Reader:
    def read(value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, int):
            raise ValueError(f"expected a whole number, not {_kind(value)}.")
        if not least <= value <= most:
            raise ValueError(f"{value} is out of range. Use {least} to {most}.")
        return value

    return read


def duration(value: Any) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool):
        if value == 0:
            return 0.0
        raise ValueError(
            f'{value} has no unit. Write it in quotes, such as "{abs(value)}s" or "{abs(value)}m".'
        )
    return durations.parse(text(value))


def timeout(value: Any) -> float:
    if (seconds := duration(value)) <= 0:
        raise ValueError("this must be longer than zero.")
    return seconds


def or_off(read: Reader) -> Reader:
    return lambda value: None if value is False or str(value).lower() == "off" else read(value)


def path(value: Any) -> Path:
    return Path(os.path.expanduser(re.sub(r"^\$(HOME|\{HOME\})(?=/|$)", "~", word(value))))


def listed(read: Reader) -> Reader:
    """A list, or one value standing for a list of one."""
    return lambda value: tuple(read(item) for item in (value if isinstance(value, list) else [value]))


def command(value: Any) -> tuple[str, ...]:
    if not isinstance(value, str | list):
        raise ValueError(f'expected a list such as ["program", "--flag"], not {_kind(value)}.')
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
        raise ValueError(f"expected a table, not {_kind(value)}.")
    return value


def environment(value: Any) -> dict[str, str]:
    """Errors here name variables and never quote their values."""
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
            raise ValueError(f"expected one of {', '.join(choices)}, not {_kind(value)}.{hint}")
        return str(value)

    return read


def zone_name(value: Any) -> str:
    import zoneinfo

    try:
        zoneinfo.ZoneInfo(word(value))
    except (KeyError, OSError, ValueError):
        from difflib import get_close_matches

        names = {name.lower(): name for name in sorted(zoneinfo.available_timezones())}
        names |= {name.rpartition("/")[2].lower(): name for name in names.values()}
        near = get_close_matches(word(value).lower(), names, n=1)
        hint = f'Did you mean "{names[near[0]]}"?' if near else 'Use a name such as "Europe/London".'
        raise ValueError(f'there is no time zone "{value}". {hint}') from None
    return word(value)


def _kind(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return f'"{value[:60]}"' if isinstance(value, str) else str(value).lower()


def memory(value: Any) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([kmgt])(i?)b?", str(value).strip().lower())
    if not found or not float(found[1]):
        raise ValueError(f'{_kind(value)} is not a size. Write it like "500MB" or "4GiB".')
    return int(float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1))


def url(*schemes: str) -> Reader:
    """Errors here never quote the value, which may hold a token."""
    start = re.compile(rf"(?:{'|'.join(schemes) or '[a-z0-9]+'})://", re.IGNORECASE)

    def read(value: Any) -> str:
        if not isinstance(value, str) or not start.match(value):
            raise ValueError(f'expected a URL such as "{schemes[0] if schemes else "ntfy"}://...".')
        return word(value)

    return read


def share(value: Any) -> float:
    """A percentage gives a fraction, up to 1. A number of tokens gives itself."""
    if (found := re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", str(value).strip())) and 0 < float(found[1]) <= 100:
        return float(found[1]) / 100
    if isinstance(value, int) and value >= 1000:
        return float(value)
    raise ValueError(
        f'expected a share such as "80%", or a number of tokens from 1000 up, not {_kind(value)}.'
    )
