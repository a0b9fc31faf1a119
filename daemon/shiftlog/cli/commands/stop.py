"""`stop`."""

import argparse
from functools import partial

from shiftlog.cli import start_stop, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import UsageError
from shiftlog.supervisor import offline
from shiftlog.times import when


def add_arguments(parser: argparse.ArgumentParser) -> None:
    start_stop.add_arguments(parser, done="the chat is gone")
    parser.add_argument("--now", action="store_true", help="ask for no notes; works with the daemon down")
    parser.add_argument("--until", metavar="WHEN", help="start again then, such as monday, 6pm or 3d")


def run(args: Arguments) -> int:
    now, until, said = args.clock.wall(), None, ""
    if args.until is not None:
        tz = load().zone
        until = times.read_time(args.until, tz, now, ahead=True)
        said = when.in_words(until, tz)
        if until <= now:
            raise UsageError(f"--until {args.until} is in the past: {said}.")
    without_daemon = partial(offline.stop, until=until, clock=args.clock) if args.now else None
    code = start_stop.give("stop", args, now=args.now, until=until, without_daemon=without_daemon)
    if said and not args.json:
        print(f"Until {said}.")
    return code
