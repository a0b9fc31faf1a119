"""`stop`."""

import argparse
from functools import partial

from shiftlog.cli import start_stop, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import UsageError
from shiftlog.supervisor import offline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    start_stop.add_arguments(parser, done="the chat is gone")
    parser.add_argument("--now", action="store_true", help="ask for no notes; works with the daemon down")
    parser.add_argument(
        "--until", metavar="WHEN", help="start again at this date or time, or after this long"
    )


def run(args: Arguments) -> int:
    now, until = args.clock.wall(), None
    if args.until and (until := times.read_time(args.until, load().zone, now, ahead=True)) <= now:
        raise UsageError(f"--until {args.until} is in the past.")
    without_daemon = partial(offline.stop, until=until, clock=args.clock) if args.now else None
    return start_stop.give("stop", args, now=args.now, until=until, without_daemon=without_daemon)
