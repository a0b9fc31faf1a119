"""`order`."""

import argparse

from shiftlog.agenda.changes import NewItem
from shiftlog.agenda.items import Kind
from shiftlog.cli import agendas, arguments, own_files, times
from shiftlog.cli.arguments import Arguments

MORE_HELP = "It is in every seed until it ends. A chat records one with its owner's words as proof."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_text(parser)
    arguments.add_own_agent(parser)
    parser.add_argument("--all", action="store_true", help="for every agent, also later ones")
    parser.add_argument("--until", metavar="WHEN", help='when it expires, such as friday or "tomorrow 6pm"')
    agendas.add_replaces(parser)
    parser.add_argument("--quote", metavar="WORDS", help="in a chat: the owner's exact words that gave it")


def run(args: Arguments) -> None:
    now, named = args.clock.wall(), args.agent
    if args.all:
        args.caller.require_owner("give an order to all agents")
        if named:
            args.parser.error("give --all or --agent, but not both")
        named = None if args.replaces else next(iter(own_files.config().agents), None)
    agenda = agendas.chosen(named, args.replaces, now)
    until = times.read_time(args.until, agenda.zone, now, ahead=True, end_of_day=True) if args.until else None
    replaced = (item for item in agenda.items(now) if item.id == args.replaces)
    for_everyone = args.all or (not (named or args.caller.agent) and any(not item.agent for item in replaced))
    text = arguments.read_text_to_keep(args.text)
    new = NewItem(
        Kind.ORDER, text, until, replaces=args.replaces, quote=args.quote, for_everyone=for_everyone
    )
    agendas.report(args, agenda, agendas.editor(agenda, args).add(new))
