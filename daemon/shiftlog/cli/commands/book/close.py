"""`book close`."""

import argparse

from shiftlog.book.claims import assessment as claims
from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared, views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument(
        "--reason", required=True, help="the result and its check, the answer, or why it ends"
    )
    parser.add_argument("--force", action="store_true", help="even with open parts")


def run(args: argparse.Namespace) -> None:
    book, lines = views.open_book(args.by, needs_actor=True), []
    with book.writing():
        found = changes.close(book, book.get(args.id), args.reason, force=args.force)
        if compared := claims.against_plan(book, found):
            lines = [
                f"Objective: {compared['objective']}",
                f"Intended: {compared['output']}",
                f"Result: {args.reason}",
            ]
            lines += [f"! It relied on {one['id']}, which {one['how']}." for one in compared["changed"]]
            book.log(found, "\n".join(["Against the plan", *lines]))
    shared.report(args, book, found.id, "Closed", {"against_plan": compared}, lines)
