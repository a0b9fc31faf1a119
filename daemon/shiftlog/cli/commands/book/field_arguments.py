"""The arguments with which `book add` and `book edit` set the fields of a record."""

import argparse
from datetime import datetime
from typing import Any

from shiftlog.book.records.record import CONFIDENCES
from shiftlog.cli import times
from shiftlog.cli.arguments import Arguments
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

_FIELDS = (
    "title",
    "tags",
    "confidence",
    "stage",
    "review_by",
    "pinned",
    "triggers",
    "document",
    "owner",
    "hold",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--body", metavar="TEXT", help='the explanation, or "-" for standard input')
    parser.add_argument("--tag", dest="tags", action="append", metavar="TAG")
    parser.add_argument("--confidence", choices=(*CONFIDENCES, ""), metavar="{low,medium,high}")
    parser.add_argument("--stage", help="spark, exploring, validated, integrated, dormant, or your own word")
    parser.add_argument(
        "--review-by", metavar="WHEN", help="the day to look at it again, such as friday or 2w"
    )
    parser.add_argument(
        "--pinned", action=argparse.BooleanOptionalAction, help="a standing rule, in every brief"
    )
    parser.add_argument("--owner", metavar="NAME")
    parser.add_argument("--hold", metavar="REASON", help="why a task must wait; it is then not ready")
    parser.add_argument(
        "--trigger", dest="triggers", action="append", metavar="WORD", help="always brings it up"
    )
    parser.add_argument("--document", metavar="FILE", help="the name of a file that its triggers point to")


def read(args: Arguments) -> dict[str, Any]:
    """The fields that were given, each on one line. An empty value is kept, since it removes its field."""
    values = {key: getattr(args, key) for key in _FIELDS}
    if args.review_by:
        tz = local_time.zone(None)  # a notebook needs no config
        at = times.read_time(args.review_by, tz, args.clock.wall(), ahead=True)
        values["review_by"] = datetime.fromtimestamp(at, tz).date().isoformat()
    return {key: _on_one_line(value) for key, value in values.items() if value is not None}


def _on_one_line(value: Any) -> Any:
    if isinstance(value, list):
        return [word for word in map(one_line, value) if word]
    return one_line(value) if isinstance(value, str) else value
