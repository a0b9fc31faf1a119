"""`audit`."""

import argparse
import time

from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.report import audit, overview, spreadsheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--csv", action="store_true", help="print a spreadsheet")
    parser.add_argument("--since", metavar="WHEN", help="a date, a time, or a duration such as 7d")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")


def run(args: argparse.Namespace) -> int:
    config = load()
    since = arguments.read_time(args.since, config.zone, time.time(), ahead=False) if args.since else 0.0
    rows, missed = overview.audit(config, args.name, since)
    if args.json:
        output.print_json(audit.as_json(rows, missed, config.zone))
    elif args.csv:
        print(spreadsheet.render(rows, config.zone), end="")
    else:
        output.print_lines(output.coloured(audit.as_text(rows, missed, config.zone)))
    return int(args.check and overview.status(config, args.name).needs_a_person)
