"""`book edit`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli import arguments
from shiftlog.cli.commands.book import record_fields, shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument("--title")
    record_fields.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    fields, body = record_fields.chosen(args), None if args.body is None else arguments.read_text([args.body])
    if not fields and body is None:
        args.parser.error("say what to change; an empty value removes a field")
    shared.change(args, "Edited", lambda book, found: changes.edit(book, found, fields, body))
