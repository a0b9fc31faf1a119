"""`book unlink`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id", "relation", "target")


def run(args: argparse.Namespace) -> None:
    shared.change(
        args, "Unlinked", lambda book, found: changes.unlink(book, found, args.relation, args.target)
    )
