"""`book start`."""

import argparse

from shiftlog.book import focus
from shiftlog.book.cache import queries
from shiftlog.book.editing import changes
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import asking, common_arguments, opening, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument("--take", action="store_true", help="even if it is someone else's")


def run(args: Arguments) -> None:
    try:
        _start(args, take=args.take)
    except changes.TakenError as error:
        if not asking.confirm(f"{error.whose} Take it?", default=False):
            raise
        _start(args, take=True)


def _start(args: Arguments, *, take: bool) -> None:
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        task = book.get(args.id)
        changes.start(book, task, focus.chat_name(by=args.by), take=take)
    warnings = [f"! It is still blocked by {name}." for name in queries.open_blockers(book.db, task.id)]
    if task.hold:
        warnings.append(f"! It is on hold: {task.hold}")
    printing.print_change(args, book, task.id, "Started", extra_lines=warnings)
