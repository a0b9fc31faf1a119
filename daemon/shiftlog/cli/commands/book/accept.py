"""`book accept`."""

import argparse

from shiftlog.book.claims import acceptance
from shiftlog.book.editing import confirming
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.report import layout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True)
    with book.writing():
        if rule := confirming.changed_rule(book, args.id):
            confirming.confirm(book, rule)
            checkpoint = None
        else:
            checkpoint = acceptance.accept(book, book.get(args.id))
    if rule and not confirming.has_record(book, rule):
        answer = {"id": rule.id, "title": rule.title, "checkpoint": None}
        printing.print_answer(args, answer, [f"Accepted that {rule.id} is gone"])
        return
    extra_keys = {"checkpoint": checkpoint.as_json() if checkpoint else None}
    lines = layout.paragraph(checkpoint.message) if checkpoint else []
    printing.print_change(args, book, args.id, "Accepted", extra_keys, lines)
