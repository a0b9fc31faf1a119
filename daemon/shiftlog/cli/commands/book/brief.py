"""`book brief`."""

import argparse

from shiftlog.book import focus
from shiftlog.book.reading import brief
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument("--budget", type=int, default=brief.BUDGET, metavar="BYTES", help="default: 4000")


def run(args: Arguments) -> None:
    if args.budget < 500:
        args.parser.error("--budget takes 500 or more")
    book = opening.open_book(args, needs_actor=False)
    room = args.budget - 1  # printing adds a line end
    composed = brief.compose(book.db, book.place, focus.chat_name(by=args.by), room)
    printing.print_answer(args, composed._asdict(), [composed.text])
