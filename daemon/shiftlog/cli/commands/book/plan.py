"""`book plan`."""

import argparse

from shiftlog.book.claims import plans
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    common_arguments.add_json_file(parser, plans.KEYS)


def run(args: Arguments) -> None:
    form = common_arguments.read_json_file(args, plans.KEYS)
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        plans.plan(book, record, form)
    printing.print_change(args, book, record.id, "Planned")
