"""`book dependents`."""

import argparse

from shiftlog.book.reading import views
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=False)
    summaries = views.dependents(book, args.id)
    lines = printing.summary_lines(summaries) or ["Nothing relies on it."]
    printing.print_answer(args, {"records": summaries}, lines)
