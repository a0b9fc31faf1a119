"""`digest`."""

import argparse

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import overview
from shiftlog.journal.store import Journal
from shiftlog.report import digest, digest_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument(
        "--since", default="24h", metavar="WHEN", help="a date, a time or a duration (default: 24h)"
    )


def run(args: Arguments) -> None:
    config, now = load(), args.clock.wall()
    since = times.read_time(args.since, config.zone, now, ahead=False)
    status = overview.current(config.home, args.clock)
    with Journal(config.home.journal) as journal:
        gathered = digest.gather(config, journal, status, since, now)
    if args.json:
        output.print_json(gathered)
    else:
        output.print_lines(output.coloured(digest_text.for_a_terminal(gathered)))
