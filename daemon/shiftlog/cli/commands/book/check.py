"""`book check`."""

import argparse

from shiftlog.book.checking import problems as check
from shiftlog.cli.commands.book import shared, views
from shiftlog.report import layout
from shiftlog.text import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)


def run(args: argparse.Namespace) -> int:
    problems = check.problems(views.open_book(args.by, needs_actor=False))
    lines = [
        line for one in problems for line in (f"{one.id}: {one.kind}", *layout.paragraph(one.message, "  "))
    ]
    lines.append(f"{count(len(problems), 'problem')}." if problems else "No problems.")
    shared.emit(args, {"problems": [problem._asdict() for problem in problems]}, lines)
    return int(bool(problems))
