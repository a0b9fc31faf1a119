"""`book tidy`."""

import argparse

from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=False)
    with book.writing():
        book.tidy()
    printing.print_answer(args, {"path": book.place.folder}, [f"Tidied {book.place.folder}"])
