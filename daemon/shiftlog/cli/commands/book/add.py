"""`book add`."""

import argparse
import os
from pathlib import Path

from shiftlog.book.editing import changes
from shiftlog.book.records import sources
from shiftlog.book.records.record import RELATIONS, TYPES
from shiftlog.cli import arguments
from shiftlog.cli.commands.book import record_fields, review, shared, views
from shiftlog.errors import ShiftlogError, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser)
    parser.add_argument("type", choices=TYPES)
    parser.add_argument("title")
    record_fields.add_arguments(parser)
    parser.add_argument("--link", action="append", default=[], metavar="REL:ID", help=", ".join(RELATIONS))
    parser.add_argument("--reason", help="why it supersedes the other")
    parser.add_argument("--proposed", action="store_true", help="not agreed yet")
    parser.add_argument("--guarded", action="store_true", help="active only after an assessment and a review")
    parser.add_argument("--file", metavar="PATH", help="for a source: the original")
    parser.add_argument("--reference", action="store_true", help="keep only the original's place and hash")
    parser.add_argument("--audit", action="store_true", help="then have a fresh chat review it")
    shared.add_audience(parser)


def run(args: argparse.Namespace) -> None:
    if (args.type == "source") != bool(args.file):
        args.parser.error("a source needs --file PATH, and only a source takes it")
    if wrong := [link for link in args.link if ":" not in link]:
        raise UsageError(f'--link takes REL:ID, such as part-of:ID, not "{wrong[0]}".')
    body = arguments.read_text([args.body]) if args.body else ""
    book = views.open_book(args.by, needs_actor=True, or_global=args.audience == "global")
    with book.writing():
        made = book.new(args.type, args.title, args.audience or "project")
        made.body = body
        made.set(
            **record_fields.chosen(args),
            guarded=args.guarded,
            state="proposed" if args.proposed or args.guarded else "active",
        )
        links = [changes.checked_link(book, made, *link.split(":", 1)) for link in args.link]
        if args.file:
            by_agent = bool(book.via or os.environ.get("SHIFTLOG_AGENT"))
            sources.take_in(book.place, made, Path(args.file), reference=args.reference, by_agent=by_agent)
        changes.add(book, made, links, args.reason)
    if not args.audit:
        shared.report(args, book, made.id, "Added")
        return
    try:
        review.fresh_review(args, book, made.id)
    except ShiftlogError as error:
        raise ShiftlogError(f"{made.id} was added, but not audited: {error}") from None
