"""`todo`."""

import argparse

from shiftlog.agenda.changes import NewItem
from shiftlog.agenda.items import Kind
from shiftlog.cli import agendas, arguments, times
from shiftlog.cli.arguments import Arguments

MORE_HELP = "It is in every seed until `shiftlog done ID`."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_text(parser)
    arguments.add_own_agent(parser)
    parser.add_argument("--at", metavar="WHEN", help='wake the agent then, such as "tomorrow 9:00" or 2h')
    agendas.add_replaces(parser)


def run(args: Arguments) -> None:
    now = args.clock.wall()
    agenda = agendas.chosen(args.agent, args.replaces, now)
    due = times.read_time(args.at, agenda.zone, now, ahead=True) if args.at else None
    new = NewItem(Kind.TODO, arguments.read_text_to_keep(args.text), due=due, replaces=args.replaces)
    agendas.report(args, agenda, agendas.editor(agenda, args).add(new))
