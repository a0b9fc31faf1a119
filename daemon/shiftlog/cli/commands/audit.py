"""`audit`."""

import argparse
from collections.abc import Mapping

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.control import overview
from shiftlog.history.tokens import conversation_of
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.report import audit, audit_text, spreadsheet, usage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("--csv", action="store_true", help="print a spreadsheet")
    times.add_period(parser)
    parser.add_argument("--check", action="store_true", help="exit 1 if anything needs a person")


def run(args: Arguments) -> int:
    config = load()
    period = times.read_period(args, config.zone)
    with Journal(config.home.journal) as journal:
        if args.name and args.name not in journal.agents():  # an agent that has left keeps its record
            args.name = config.agent(args.name).name
        rows = [
            row for row in journal.handovers(args.name, period.since) if row.handover.begun_at < period.until
        ]
        missed_slots = [row for row in journal.missed(args.name, period.since) if row[1] < period.until]
        used = [_usage_of(row, config, journal) for row in rows] if args.csv else []
    handovers = [audit.handover_json(row, config.zone) for row in rows]
    missed, totals = audit.missed_json(missed_slots, config.zone), audit.summary(rows)
    if args.json:
        output.print_json({"summary": totals, "handovers": handovers, "missed": missed})
    elif args.csv:
        print(
            spreadsheet.render(
                spreadsheet.AUDIT_COLUMNS,
                [{**row, **more} for row, more in zip(handovers, used, strict=True)],
            ),
            end="",
        )
    else:
        output.print_lines([*period.heading, *output.coloured(audit_text.render(handovers, missed, totals))])
    return int(args.check and overview.current(config.home, args.clock, args.name)["needs_a_person"])


def _usage_of(row: HandoverRow, config: Config, journal: Journal) -> Mapping[str, object]:
    transcripts = [*row.facts.get("earlier_transcripts", []), *row.facts.get("transcript", [])[:1]]
    names = filter(None, map(conversation_of, transcripts))
    spent = [one for name in names for one in journal.usage.of_conversation(row.agent, name)]
    return usage.total(spent, config.prices) if spent else {}
