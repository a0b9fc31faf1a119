"""`book link`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id", "relation", "target")
    parser.add_argument("--reason", help="why it supersedes the other")


def run(args: argparse.Namespace) -> None:
    shared.change(
        args,
        "Linked",
        lambda book, found: changes.link(book, found, args.relation, args.target, args.reason),
    )
