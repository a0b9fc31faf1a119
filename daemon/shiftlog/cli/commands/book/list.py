"""`book list`."""

import argparse

from shiftlog.book.cache import queries
from shiftlog.book.reading import views
from shiftlog.book.records.record import STATES, TYPES
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing

RECORDS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument("--all", action="store_true", help="every state, and no limit")
    parser.add_argument("--mine", action="store_true", help="your own tasks")
    parser.add_argument("--owner", metavar="NAME", help="a colleague's")
    parser.add_argument(
        "--ready", action="store_true", help="tasks with no hold, and no open prerequisite or part"
    )
    parser.add_argument("--type", choices=TYPES)
    parser.add_argument("--state", choices=STATES)
    parser.add_argument("--tag")


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=args.mine)
    rows = queries.filtered(
        book.db,
        owner=book.actor if args.mine else args.owner,
        record_type=args.type,
        state=args.state,
        tag=args.tag,
        only_open=not (args.all or args.state),
        only_ready=args.ready,
    )
    shown = rows if args.all else rows[:RECORDS_SHOWN]
    summaries = [views.summary(book, row) for row in shown]
    lines = printing.summary_lines(summaries)
    if omitted := len(rows) - len(shown):
        lines.append(f"And {omitted:,} more; see --all.")
    printing.print_answer(args, {"records": summaries, "omitted": omitted}, lines or ["No records."])
