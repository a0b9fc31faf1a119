"""What the commands share: their parser, standard input, and printing."""

import argparse
import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from shiftlog import text
from shiftlog.cli.main import BY_NAME
from shiftlog.errors import UsageError

if TYPE_CHECKING:
    from datetime import tzinfo

    from shiftlog.config.schema import Config

INPUT_LIMIT = 4_000_000


def parser(name: str, more: str = "", *, reports: bool = False) -> argparse.ArgumentParser:
    # No abbreviations: a flag added later would break a script that relied on one.
    made = argparse.ArgumentParser(
        f"shiftlog {name}", description=f"{BY_NAME[name][1]}. {more}", allow_abbrev=False
    )
    if reports:
        made.add_argument("--json", action="store_true", help="print JSON")
    return made


def config() -> "Config":
    from shiftlog.config.load import load
    from shiftlog.home import Home

    return load(Home.find())


def said(words: list[str]) -> str:
    """The text on the command line, or standard input for "-"."""
    if words != ["-"]:
        return " ".join(words)
    raw = sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if len(raw) > INPUT_LIMIT:
        raise UsageError(f"standard input is longer than the limit of {INPUT_LIMIT:,} bytes.")
    return text.decode(raw)


def moment(given: str, tz: "tzinfo", now: float, *, ahead: bool) -> float:
    """An ISO date or time, a time of day, or a duration; the last two count from now."""
    import datetime

    from shiftlog import durations

    sign = 1 if ahead else -1
    try:
        return now + sign * durations.parse(given)
    except ValueError:
        pass
    try:
        if ":" in given[:3]:
            of_day = datetime.time.fromisoformat(given.zfill(5))
            today = datetime.datetime.combine(datetime.datetime.fromtimestamp(now, tz).date(), of_day, tz)
            return (today + datetime.timedelta(days=sign * ((today.timestamp() > now) != ahead))).timestamp()
        parsed = datetime.datetime.fromisoformat(given)
        if 1970 <= parsed.year <= 3000:
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=tz)).timestamp()
    except ValueError:
        pass
    raise UsageError(f'"{given}" is not a time. Write it like 2026-10-05, "2026-10-05 09:00", 09:00 or 3d.')


def print_json(value: Any) -> None:
    import json

    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def emit(given: argparse.Namespace, value: Any, *lines: str) -> None:
    """`value` for --json, and otherwise `lines`."""
    if given.json:
        print_json(value)
    else:
        print_lines(lines)


def coloured(lines: list[str]) -> list[str]:
    """Colour only repeats what the words say, and only on a terminal that has not refused it."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return lines
    bad = r"^!|(?<=  )(?:failed|blocked|logged-out|missing|gone)\b|\b(?:forced, no notes|crashed)(?=  |$)"
    marked = (re.sub(bad, "\x1b[1;31m\\g<0>\x1b[0m", line) for line in lines)
    return [re.sub(r"(?<=  )verified\b", "\x1b[32m\\g<0>\x1b[0m", line) for line in marked]


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)
