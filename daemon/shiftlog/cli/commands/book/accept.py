"""`book accept`."""

import argparse

from shiftlog.book.claims import acceptance
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.report import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")


def run(args: argparse.Namespace) -> None:
    book = opening.open_book(args.by, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        checkpoint = acceptance.accept(book, record)
    extra_keys = {"checkpoint": checkpoint.as_json() if checkpoint else None}
    lines = layout.paragraph(checkpoint.message) if checkpoint else []
    printing.print_change(args, book, record.id, "Accepted", extra_keys, lines)
