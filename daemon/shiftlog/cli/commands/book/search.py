"""`book search`."""

import argparse

from shiftlog.book.cache import search
from shiftlog.book.reading import notes_search, views
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.config.load import load
from shiftlog.home import Home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--notes", action="store_true", help="also search the agents' notes and their archives"
    )


def run(args: argparse.Namespace) -> None:
    book = opening.open_book(args.by, needs_actor=False)
    query = " ".join(args.query)
    limit = min(max(args.limit, 1), 1000)
    hits = [views.summary(book, row) for row in search.for_query(book.db, query, limit)]
    if args.notes:
        config = load(Home.find())
        notes_by_agent = {agent.name: agent.notes for agent in config.agents.values()}
        hits += notes_search.for_query(notes_by_agent, config.zone, query, limit)
    printing.print_answer(args, {"hits": hits}, printing.summary_lines(hits) or ["Nothing matches."])
