"""`book log`."""

import argparse

from shiftlog.cli import arguments
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument("text", nargs="+", help='the entry, or "-" for standard input')


def run(args: argparse.Namespace) -> None:
    said = arguments.read_text(args.text)
    shared.change(args, "Logged in", lambda book, found: book.log(found, said))
