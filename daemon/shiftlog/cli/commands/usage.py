"""`usage`."""

import argparse

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.journal.store import Journal
from shiftlog.report import layout, spreadsheet, usage, usage_text
from shiftlog.times import local_time

MORE_HELP = "It is counted from the transcripts as they grow, with subagents and recovered notes."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_name(parser, "one agent")
    times.add_period(parser, "30 days")
    parser.add_argument("--csv", action="store_true", help="print a spreadsheet")


def run(args: Arguments) -> None:
    config, now, name = load(), args.clock.wall(), arguments.named_agent(args)
    period = times.read_period(args, config.zone)
    since = period.since
    if not args.since:
        since = local_time.midnight(min(now, period.until - 1) - 29 * 86400, config.zone)
    with Journal(config.home.journal) as journal:
        if name and name not in journal.agents():  # an agent that has left keeps its record
            name = config.agent(name).name
        rows = [(agent, row) for agent, row in journal.usage.since(since, name) if row.at < period.until]
    days, in_all = usage.by_day(rows, config), usage.total((row for _, row in rows), config.prices)
    handovers = usage.total((row for _, row in rows if row.for_handover), config.prices)
    if args.json:
        output.print_json({"days": days, "total": in_all, "handovers": handovers})
    elif args.csv:
        print(spreadsheet.render(spreadsheet.USAGE_COLUMNS, days), end="")
    elif days:
        output.print_lines([*period.heading, *usage_text.render(days, in_all, handovers)])
    else:
        nothing = "No tokens have been counted in that time. Only a chat with a transcript can be counted."
        output.print_lines([*period.heading, *layout.paragraph(nothing)])
