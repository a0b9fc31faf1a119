"""`book dependents`."""

import argparse

from shiftlog.book.cache import queries
from shiftlog.cli.commands.book import shared, views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")


def run(args: argparse.Namespace) -> None:
    book = views.open_book(args.by, needs_actor=False)
    chain = queries.leading_to(book.db, book.row(args.id)["id"], "relies-on")
    found = [views.summary(book, row) | {"relies_on": target} for row, target in chain]
    shared.emit(args, {"records": found}, shared.listed(found) or ["Nothing relies on it."])
