"""`done`."""

import argparse

from shiftlog.cli import agendas, arguments
from shiftlog.cli.arguments import Arguments

MORE_HELP = "The item is kept, with who ended it, when and why."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("id", metavar="ID", help="as `shiftlog agenda` gives it")
    parser.add_argument("text", nargs="*", help="how it went, or why it is over")
    arguments.add_own_agent(parser)
    parser.add_argument(
        "--quote", metavar="WORDS", help="in a chat, for an order: the owner's words that end it"
    )


def run(args: Arguments) -> None:
    agenda = agendas.chosen(args.agent, args.id, args.clock.wall())
    why = arguments.read_text_to_keep(args.text)
    agendas.report(args, agenda, agendas.editor(agenda, args).end(args.id, why, args.quote))
