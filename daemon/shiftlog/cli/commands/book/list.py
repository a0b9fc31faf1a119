"""`book list`."""

import argparse

from shiftlog.book.cache import queries
from shiftlog.book.records.record import STATES, TYPES
from shiftlog.cli.commands.book import shared, views

LISTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)
    parser.add_argument("--all", action="store_true", help="every state, and no limit")
    parser.add_argument("--mine", action="store_true", help="your own tasks")
    parser.add_argument("--owner", metavar="NAME", help="a colleague's")
    parser.add_argument("--ready", action="store_true", help="tasks with no open prerequisite or part")
    parser.add_argument("--type", choices=TYPES)
    parser.add_argument("--state", choices=STATES)
    parser.add_argument("--tag")


def run(args: argparse.Namespace) -> None:
    book = views.open_book(args.by, needs_actor=args.mine)
    filters = {
        "owner = ? COLLATE NOCASE": book.actor if args.mine else args.owner,
        "type = ?": args.type,
        "state = ?": args.state,
        "? IN (SELECT value FROM json_each(meta, '$.tags'))": args.tag,
    }
    chosen = {where: value for where, value in filters.items() if value}
    conditions = [
        *chosen,
        "1" if args.all or args.state else queries.OPEN,
        *([queries.READY] if args.ready else []),
    ]
    rows = queries.select(book.db, " AND ".join(conditions), *chosen.values())
    records = [views.summary(book, row) for row in rows[: None if args.all else LISTED]]
    omitted = len(rows) - len(records)
    lines = shared.listed(records) + ([f"And {omitted:,} more; see --all."] if omitted else [])
    shared.emit(args, {"records": records, "omitted": omitted}, lines or ["No records."])
