"""Times and durations on the command line."""

import argparse
import math
from datetime import tzinfo
from typing import NamedTuple

from shiftlog.cli.arguments import Arguments
from shiftlog.errors import UsageError
from shiftlog.times import durations, when


class Period(NamedTuple):
    """The time that --since and --until mark out. It takes in `since`, and ends just before `until`."""

    since: float  # 0 if it has no start
    until: float  # infinity if it has no end
    heading: list[str]  # the lines that say so, above text output. Empty if neither flag was given

    @property
    def is_given(self) -> bool:
        return bool(self.heading)

    def covers(self, at: float) -> bool:
        return self.since // 1 <= at < self.until  # stamps are in whole seconds


def add_period(parser: argparse.ArgumentParser, default: str = "") -> None:
    """Add --since and --until, which `read_period` reads. `default` tells of the start, in the help."""
    about = "such as yesterday, tuesday, 6pm, 3d or 2026-10-05"
    parser.add_argument("--since", metavar="WHEN", help=f"{about} (default: {default})" if default else about)
    parser.add_argument("--until", metavar="WHEN", help="the same; a day with no time includes that day")


def read_period(args: Arguments, tz: tzinfo, *, default_length: float | None = None) -> Period:
    """The period asked for. With no --since, it starts `default_length` seconds before its end or now."""
    now, since, until = args.clock.wall(), 0.0, math.inf
    if args.until is not None:
        until = read_time(args.until, tz, now, ahead=False, end_of_day=True)
    if args.since is not None:
        since = read_time(args.since, tz, now, ahead=False)
        if until <= since:
            raise UsageError(
                f"--until ({when.in_words(until, tz)}) must be after --since ({when.in_words(since, tz)})."
            )
    elif default_length is not None:
        since = min(until, now) - default_length
    if args.since is None and args.until is None:
        return Period(since, until, [])
    ends = [f"since {when.in_words(since, tz)}"] if since or args.since else []
    ends += [f"until {when.in_words(until, tz)}"] if args.until else []
    said = ", ".join(ends)
    return Period(since, until, [f"{said[0].upper()}{said[1:]}.", ""])


def read_duration(written: str) -> float:
    try:
        return durations.parse(written)
    except ValueError as error:
        raise UsageError(str(error)) from None


def read_time(written: str, tz: tzinfo, now: float, *, ahead: bool, end_of_day: bool = False) -> float:
    """The moment that a flag names, as `when.read` takes it."""
    try:
        return when.read(written, tz, now, ahead=ahead, end_of_day=end_of_day)
    except ValueError as error:
        raise UsageError(str(error)) from None
