"""`book reopen`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument("--reason", required=True)


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        changes.reopen(book, record, args.reason)
    printing.print_change(args, book, record.id, "Reopened")
