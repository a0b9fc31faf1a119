"""`book check`."""

import argparse

from shiftlog.book.checking.problems import find_problems
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.report import layout
from shiftlog.text.formatting import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)


def run(args: Arguments) -> int:
    problems = find_problems(opening.open_book(args, needs_actor=False))
    lines = []
    for problem in problems:
        lines.append(f"{problem.id}: {problem.kind}")
        lines += layout.paragraph(problem.message, "  ")
    lines.append(f"{count(len(problems), 'problem')}." if problems else "No problems.")
    printing.print_answer(args, {"problems": [problem.as_json() for problem in problems]}, lines)
    return 1 if problems else 0
