"""`stop`."""

import argparse
import time

from shiftlog.cli import arguments, ordering
from shiftlog.config.load import load
from shiftlog.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ordering.add_arguments(parser, done="the chat is gone")
    parser.add_argument("--now", action="store_true", help="ask for no notes; works with the daemon down")
    parser.add_argument(
        "--until", metavar="WHEN", help="start again at this date or time, or after this long"
    )


def run(args: argparse.Namespace) -> int:
    now, until = time.time(), None
    if args.until and (until := arguments.read_time(args.until, load().zone, now, ahead=True)) <= now:
        raise UsageError(f"--until {args.until} is in the past.")
    return ordering.give("stop", args, now=args.now, until=until)
