"""`book close`."""

import argparse
from dataclasses import asdict

from shiftlog.book.claims import plans
from shiftlog.book.editing import changes
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument(
        "--reason", required=True, help="the result and its check, the answer, or why it ends"
    )
    parser.add_argument("--force", action="store_true", help="even with open parts")


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        record = changes.close(book, book.get(args.id), args.reason, force=args.force)
        comparison = plans.log_result(book, record, args.reason)
    extra_keys = {"against_plan": asdict(comparison) if comparison else None}
    lines = comparison.lines(args.reason) if comparison else []
    printing.print_change(args, book, record.id, "Closed", extra_keys, lines)
