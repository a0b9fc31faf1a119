"""`book add`."""

import argparse
from pathlib import Path

from shiftlog.book.editing import adding
from shiftlog.book.records.record import RELATIONS, TYPES, Link
from shiftlog.book.records.sources import OriginalFile
from shiftlog.cli import arguments
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, field_arguments, opening, printing, review
from shiftlog.errors import ShiftlogError, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser)
    parser.add_argument("type", choices=TYPES)
    parser.add_argument("title")
    field_arguments.add_arguments(parser)
    parser.add_argument("--link", action="append", default=[], metavar="REL:ID", help=", ".join(RELATIONS))
    parser.add_argument("--reason", help="why it supersedes the other")
    parser.add_argument("--proposed", action="store_true", help="not agreed yet")
    parser.add_argument("--guarded", action="store_true", help="active only after an assessment and a review")
    parser.add_argument("--file", metavar="PATH", help="for a source: the original")
    parser.add_argument("--reference", action="store_true", help="keep only the original's place and hash")
    parser.add_argument("--audit", action="store_true", help="then have a fresh chat review it")
    common_arguments.add_audience(parser)


def run(args: Arguments) -> None:
    if (args.type == "source") != bool(args.file):
        args.parser.error("a source needs --file PATH, and only a source takes it")
    links = [_parse_link(text) for text in args.link]
    body = arguments.read_text([args.body]) if args.body else ""
    book = opening.open_book(args, needs_actor=True, or_global=args.audience == "global")
    new = adding.NewRecord(
        type=args.type,
        title=args.title,
        audience=args.audience or "project",
        body=body,
        fields=field_arguments.read(args),
        links=links,
        reason=args.reason,
        proposed=args.proposed,
        guarded=args.guarded,
        original=OriginalFile(Path(args.file), args.reference, book.is_agent) if args.file else None,
    )
    with book.writing():
        record = adding.add(book, new)
    if not args.audit:
        printing.print_change(args, book, record.id, "Added")
        return
    try:
        review.run_fresh(args, book, record.id)
    except ShiftlogError as error:
        raise ShiftlogError(f"{record.id} was added, but not audited: {error}") from None


def _parse_link(text: str) -> Link:
    relation, colon, target = text.partition(":")
    if not colon:
        raise UsageError(f'--link takes REL:ID, such as part-of:ID, not "{text}".')
    return Link(relation, target)
