"""`book log`."""

import argparse

from shiftlog.cli import arguments
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument("text", nargs="+", help='the entry, or "-" for standard input')


def run(args: Arguments) -> None:
    text = arguments.read_text(args.text)
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        book.log(record, text)
    printing.print_change(args, book, record.id, "Logged in")
