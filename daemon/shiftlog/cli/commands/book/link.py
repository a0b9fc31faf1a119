"""`book link`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id", "relation", "target")
    parser.add_argument("--reason", help="why it supersedes the other")


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        changes.link(book, record, args.relation, args.target, args.reason)
    printing.print_change(args, book, record.id, "Linked")
