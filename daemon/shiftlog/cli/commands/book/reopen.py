"""`book reopen`."""

import argparse

from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument("--reason", required=True)


def run(args: argparse.Namespace) -> None:
    shared.change(args, "Reopened", lambda book, found: changes.reopen(book, found, args.reason))
