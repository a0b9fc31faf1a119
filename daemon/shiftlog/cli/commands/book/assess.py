"""`book assess`."""

import argparse

from shiftlog.book.claims import assessment as claims
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    shared.add_json_file(parser, claims.TRACER)


def run(args: argparse.Namespace) -> None:
    fields = shared.read_json_file(args, claims.TRACER)
    shared.change(args, "Assessed", lambda book, found: claims.assess(book, found, fields))
