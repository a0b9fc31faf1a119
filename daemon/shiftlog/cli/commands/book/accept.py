"""`book accept`."""

import argparse

from shiftlog.book.claims import acceptance
from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared, views
from shiftlog.report import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")


def run(args: argparse.Namespace) -> None:
    book, checkpoint = views.open_book(args.by, needs_actor=True), None
    with book.writing():
        found = book.get(args.id)
        if found.flag("guarded"):
            checkpoint = acceptance.accept(book, found)
        else:
            changes.agree(book, found)
    lines = layout.paragraph(checkpoint["message"]) if checkpoint else []
    shared.report(args, book, found.id, "Accepted", {"checkpoint": checkpoint}, lines)
