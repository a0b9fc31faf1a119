"""`book review`."""

import argparse

from shiftlog import durations
from shiftlog.book.claims import assessment as claims
from shiftlog.book.notebook import Notebook
from shiftlog.cli.commands.book import shared, views
from shiftlog.errors import UsageError
from shiftlog.report import layout

REVIEW_TIME = "5m"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--verdict", choices=["accept", "reject"])
    how.add_argument("--fresh", action="store_true", help="ask a new chat that sees only the candidate")
    parser.add_argument("--reason", default="", help="why")
    parser.add_argument("--hash", help="the hash that `show` gave when you read it; refuse if it has changed")
    parser.add_argument("--agent", metavar="NAME", help="with --fresh: whose harness and login to use")
    parser.add_argument(
        "--timeout", default=REVIEW_TIME, metavar="DURATION", help="with --fresh (default: 5m)"
    )


def run(args: argparse.Namespace) -> None:
    if args.fresh:
        fresh_review(args, views.open_book(args.by, needs_actor=True), args.id, args.agent, args.timeout)
        return
    shared.change(
        args,
        "Reviewed",
        lambda book, found: claims.review(book, found, args.verdict, args.reason, book.actor, args.hash),
    )


def fresh_review(
    args: argparse.Namespace, book: Notebook, name: str, agent: str | None = None, timeout: str = REVIEW_TIME
) -> None:
    from shiftlog.cli.commands.book.fresh_review import review_afresh

    try:
        seconds = durations.parse(timeout)
    except ValueError as error:
        raise UsageError(str(error)) from None
    verdict = review_afresh(book, name, agent, seconds)
    reasons = book.get(name).meta["reviews"][-1]["reasons"]
    shared.report(
        args,
        book,
        name,
        "Reviewed",
        {"verdict": verdict},
        [*layout.paragraph(reasons), f"Verdict: {verdict}"],
    )
