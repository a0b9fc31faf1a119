"""`book brief`."""

import argparse

from shiftlog.book import place
from shiftlog.book.reading import brief
from shiftlog.cli.commands.book import shared, views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)
    parser.add_argument("--budget", type=int, default=brief.BUDGET, metavar="BYTES", help="default: 4000")


def run(args: argparse.Namespace) -> None:
    if args.budget < 500:
        args.parser.error("--budget takes 500 or more")
    book = views.open_book(args.by, needs_actor=False)
    made = brief.compose(book.db, book.place, place.chat_name(by=args.by), args.budget - 1)
    shared.emit(args, made._asdict(), [made.text])
