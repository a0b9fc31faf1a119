"""`digest`."""

import argparse

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import overview
from shiftlog.journal.store import Journal
from shiftlog.report import digest, digest_text, layout, short_digest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--full", action="store_true", help="every entry, commit, job and incident")
    times.add_period(parser, "24h")


def run(args: Arguments) -> None:
    config = load()
    period = times.read_period(args, config.zone, default_length=86400)
    status = overview.current(config.home, args.clock, args.name)
    with Journal(config.home.journal) as journal:
        gathered = digest.gather(config, journal, status, period.since, args.clock.wall(), period.until)
    lines = (
        digest_text.for_a_terminal(gathered) if args.full else short_digest.lines(gathered, layout.width())
    )
    output.print_either(args, gathered, *period.heading, *output.coloured(lines))
