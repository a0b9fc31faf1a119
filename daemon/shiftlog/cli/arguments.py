"""Arguments that several commands take, and how their values are read."""

import argparse
import datetime
import re
import sys

from shiftlog import durations, text
from shiftlog.errors import UsageError

INPUT_LIMIT = 4_000_000
AGENT_ARGUMENTS = ("name", "names", "agent", "to")  # the shell completes these with agents' names


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_own_agent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", metavar="NAME", help="default: $SHIFTLOG_AGENT")


def add_text(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", help='the text, or "-" for standard input')


def parse_with_text(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Parse arguments whose text may begin with a dash, as a list does, without being a flag."""

    def is_text(word: str) -> bool:
        return word.startswith("-") and bool(re.search(r"\s", word.partition("=")[0]))

    return parser.parse_intermixed_args([f" {word}" if is_text(word) else word for word in words])


def read_text(words: list[str]) -> str:
    """The text on the command line, or standard input for "-"."""
    if words != ["-"]:
        return " ".join(words)
    raw = sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if len(raw) > INPUT_LIMIT:
        raise UsageError(f"standard input is longer than the limit of {INPUT_LIMIT:,} bytes.")
    return text.decode(raw)


def read_id(written: str) -> int:
    """The type of an argument that names a message or an incident."""
    if not re.fullmatch(r"#?[0-9]{1,15}", written):
        raise argparse.ArgumentTypeError(f'"{written}" is not an id. It is a number, such as 12')
    return int(written.removeprefix("#"))


def read_duration(written: str) -> float:
    try:
        return durations.parse(written)
    except ValueError as error:
        raise UsageError(str(error)) from None


def read_time(written: str, tz: datetime.tzinfo, now: float, *, ahead: bool) -> float:
    """An ISO date or time, a time of day, or a duration. The last two count from `now`."""
    direction = 1 if ahead else -1
    try:
        return now + direction * durations.parse(written)
    except ValueError:
        pass
    try:
        if ":" in written[:3]:
            of_day = datetime.time.fromisoformat(written.zfill(5))
            today = datetime.datetime.combine(datetime.datetime.fromtimestamp(now, tz).date(), of_day, tz)
            on_wrong_side = (today.timestamp() > now) != ahead
            return (today + datetime.timedelta(days=direction if on_wrong_side else 0)).timestamp()
        parsed = datetime.datetime.fromisoformat(written)
        if 1970 <= parsed.year <= 3000:
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=tz)).timestamp()
    except ValueError:
        pass
    raise UsageError(f'"{written}" is not a time. Write it like 2026-10-05, "2026-10-05 09:00", 09:00 or 3d.')
