"""`book edit`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli import arguments
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, field_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument("--title")
    field_arguments.add_arguments(parser)


def run(args: Arguments) -> None:
    fields = field_arguments.read(args)
    body = None if args.body is None else arguments.read_text([args.body])
    if not fields and body is None:
        args.parser.error("say what to change; an empty value removes a field")
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = book.get(args.id)
        changes.edit(book, record, fields, body)
    printing.print_change(args, book, record.id, "Edited")
