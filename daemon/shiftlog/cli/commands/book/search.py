"""`book search`."""

import argparse

from shiftlog.book.cache import search
from shiftlog.book.reading import views
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.config.load import load
from shiftlog.recall import search as recall
from shiftlog.recall import sources
from shiftlog.text.formatting import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument(
        "--notes", action="store_true", help="also search the agents' notes and their archives"
    )


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=False)
    query = " ".join(args.query)
    limit = min(max(args.limit, 1), 1000)
    hits = [views.summary(book, row) for row in search.for_query(book.db, query, limit)]
    if args.notes:
        wanted = recall.Query(query, limit, only=sources.Kind.NOTES, by_own_words=True)
        hits += [
            {
                "id": f"{hit.path}:{hit.passage.line}",
                "type": "note",
                "title": one_line(hit.passage.text, 200),
                "label": f"{hit.agent}'s notes",
            }
            for hit in recall.search(sources.of_config(load()), wanted).hits
        ]
    printing.print_answer(args, {"hits": hits}, printing.summary_lines(hits) or ["Nothing matches."])
