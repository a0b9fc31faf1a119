"""`book search`."""

import argparse

from shiftlog.book.cache import search
from shiftlog.cli.commands.book import shared, views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--notes", action="store_true", help="also search the agents' notes and their archives"
    )


def run(args: argparse.Namespace) -> None:
    book = views.open_book(args.by, needs_actor=False)
    query, most = " ".join(args.query), min(max(args.limit, 1), 1000)
    hits = [views.summary(book, row) for row in search.search(book.db, query, most)]
    hits += views.search_notes(query, most) if args.notes else []
    shared.emit(args, {"hits": hits}, shared.listed(hits) or ["Nothing matches."])
