"""`audit`."""

import argparse
import time

from shiftlog.cli import arguments, output, times
from shiftlog.config.load import load
from shiftlog.journal.store import Journal
from shiftlog.report import audit, audit_text, overview, spreadsheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--csv", action="store_true", help="print a spreadsheet")
    parser.add_argument("--since", metavar="WHEN", help="a date, a time, or a duration such as 7d")
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")


def run(args: argparse.Namespace) -> int:
    config = load()
    since = times.read_time(args.since, config.zone, time.time(), ahead=False) if args.since else 0.0
    with Journal(config.home.journal) as journal:
        if args.name and args.name not in journal.agents():  # an agent that has left keeps its record
            config.agent(args.name)
        rows, missed_slots = journal.handovers(args.name, since), journal.missed(args.name, since)
    handovers = [audit.handover_json(row, config.zone) for row in rows]
    missed, totals = audit.missed_json(missed_slots, config.zone), audit.summary(rows)
    if args.json:
        output.print_json({"summary": totals, "handovers": handovers, "missed": missed})
    elif args.csv:
        print(spreadsheet.render(handovers), end="")
    else:
        output.print_lines(output.coloured(audit_text.render(handovers, missed, totals)))
    return int(args.check and overview.current(config.home, args.name)["needs_a_person"])
