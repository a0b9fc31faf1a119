"""`book tidy`."""

import argparse

from shiftlog.book.upkeep import index_pages as upkeep
from shiftlog.cli.commands.book import shared, views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)


def run(args: argparse.Namespace) -> None:
    book = views.open_book(args.by, needs_actor=False)
    with book.writing():
        upkeep.tidy(book)
    shared.emit(args, {"path": book.place.folder}, [f"Tidied {book.place.folder}"])
