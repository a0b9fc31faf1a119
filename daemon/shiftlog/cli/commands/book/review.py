"""`book review`."""

import argparse

from shiftlog.book.claims import fresh_review, reviewing
from shiftlog.book.notebook import Notebook
from shiftlog.cli import times
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing, reviewer_choice
from shiftlog.report import layout

REVIEW_TIME = "5m"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("--verdict", choices=["accept", "reject"])
    group.add_argument("--fresh", action="store_true", help="ask a new chat that sees only the candidate")
    parser.add_argument("--reason", default="", help="why")
    parser.add_argument("--hash", help="the hash that `show` gave when you read it; refuse if it has changed")
    parser.add_argument("--agent", metavar="NAME", help="with --fresh: whose harness and login to use")
    parser.add_argument(
        "--timeout", default=REVIEW_TIME, metavar="DURATION", help="with --fresh (default: 5m)"
    )


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True)
    if args.fresh:
        run_fresh(args, book, args.id, args.agent, args.timeout)
        return
    with book.writing():
        record = book.get(args.id)
        reviewing.add_review(book, record, args.verdict, args.reason, book.actor, args.hash)
    printing.print_change(args, book, record.id, "Reviewed")


def run_fresh(
    args: Arguments, book: Notebook, name: str, agent: str | None = None, timeout: str = REVIEW_TIME
) -> None:
    """Have a fresh chat review a record, and print its verdict. `book add --audit` does this too."""
    reviewer = reviewer_choice.choose(agent, times.read_duration(timeout))
    opinion = fresh_review.run(book, name, reviewer)
    lines = [*layout.paragraph(opinion.reasons), f"Verdict: {opinion.verdict}"]
    printing.print_change(args, book, name, "Reviewed", {"verdict": opinion.verdict}, lines)
