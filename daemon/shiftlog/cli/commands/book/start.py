"""`book start`."""

import argparse

from shiftlog.book import place
from shiftlog.book.cache import queries
from shiftlog.book.editing import changes
from shiftlog.cli.commands.book import shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument("--take", action="store_true", help="even if it is someone else's")


def run(args: argparse.Namespace) -> None:
    chat = place.chat_name(by=args.by)
    try:
        book = shared.change(
            args, "Started", lambda book, found: changes.start(book, found, chat, take=args.take)
        )
    except changes.TakenError as taken:
        if shared.ask(f"{taken.whose} Take it? [y/N]", "n").lower() not in ("y", "yes"):
            raise
        book = shared.change(args, "Started", lambda book, found: changes.start(book, found, chat, take=True))
    for row in queries.linked_to(book.db, book.row(args.id)["id"]) if args.format == "text" else ():
        if row["relation"] == "blocked-by" and row["state"] != "closed":
            print(f"! It is still blocked by {row['id']}.")
