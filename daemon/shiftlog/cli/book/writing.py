"""The commands that change records."""

import argparse
import os
from datetime import date
from pathlib import Path
from typing import Any

from shiftlog.actions import book as actions
from shiftlog.book import changes, place, queries, sources
from shiftlog.book.record import CONFIDENCES, RELATIONS, TYPES
from shiftlog.cli import common
from shiftlog.cli.book import governing, shared
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.text import one_line

_FIELDS = ("title", "tags", "confidence", "stage", "review_by", "pinned", "triggers", "document", "owner")


def run_add(words: list[str]) -> None:
    parser = shared.parser("add")
    parser.add_argument("type", choices=TYPES)
    parser.add_argument("title")
    _add_fields(parser)
    parser.add_argument("--link", action="append", default=[], metavar="REL:ID", help=", ".join(RELATIONS))
    parser.add_argument("--reason", help="why it supersedes the other")
    parser.add_argument("--proposed", action="store_true", help="not agreed yet")
    parser.add_argument("--guarded", action="store_true", help="active only after an assessment and a review")
    parser.add_argument("--file", metavar="PATH", help="for a source: the original")
    parser.add_argument("--reference", action="store_true", help="keep only the original's place and hash")
    parser.add_argument("--audit", action="store_true", help="then have a fresh chat review it")
    shared.add_audience(parser)
    given = parser.parse_args(words)
    if (given.type == "source") != bool(given.file):
        parser.error("a source needs --file PATH, and only a source takes it")
    if wrong := [link for link in given.link if ":" not in link]:
        raise UsageError(f'--link takes REL:ID, such as part-of:ID, not "{wrong[0]}".')
    body = common.said([given.body]) if given.body else ""
    book = actions.open_book(given.by, needs_actor=True, or_global=given.audience == "global")
    with book.writing():
        made = book.new(given.type, given.title, given.audience or "project")
        made.body = body
        made.set(
            **_fields(given),
            guarded=given.guarded,
            state="proposed" if given.proposed or given.guarded else "active",
        )
        links = [changes.checked_link(book, made, *link.split(":", 1)) for link in given.link]
        if given.file:
            by_agent = bool(book.via or os.environ.get("SHIFTLOG_AGENT"))
            sources.take_in(book.place, made, Path(given.file), reference=given.reference, by_agent=by_agent)
        changes.add(book, made, links, given.reason)
    if not given.audit:
        shared.report(given, book, made.id, "Added")
        return
    try:
        governing.fresh_review(given, book, made.id)
    except ShiftlogError as error:
        raise ShiftlogError(f"{made.id} was added, but not audited: {error}") from None


def run_log(words: list[str]) -> None:
    parser = shared.parser("log", "id")
    parser.add_argument("text", nargs="+", help='the entry, or "-" for standard input')
    given = parser.parse_intermixed_args(words)
    said = common.said(given.text)
    shared.change(given, "Logged in", lambda book, found: book.log(found, said))


def run_edit(words: list[str]) -> None:
    parser = shared.parser("edit", "id")
    parser.add_argument("--title")
    _add_fields(parser)
    given = parser.parse_args(words)
    fields, body = _fields(given), None if given.body is None else common.said([given.body])
    if not fields and body is None:
        parser.error("say what to change; an empty value removes a field")
    shared.change(given, "Edited", lambda book, found: changes.edit(book, found, fields, body))


def run_link(words: list[str]) -> None:
    parser = shared.parser("link", "id", "relation", "target")
    parser.add_argument("--reason", help="why it supersedes the other")
    given = parser.parse_args(words)
    shared.change(
        given,
        "Linked",
        lambda book, found: changes.link(book, found, given.relation, given.target, given.reason),
    )


def run_unlink(words: list[str]) -> None:
    given = shared.parser("unlink", "id", "relation", "target").parse_args(words)
    shared.change(
        given, "Unlinked", lambda book, found: changes.unlink(book, found, given.relation, given.target)
    )


def run_start(words: list[str]) -> None:
    parser = shared.parser("start", "id")
    parser.add_argument("--take", action="store_true", help="even if it is someone else's")
    given = parser.parse_args(words)
    chat = place.chat_name(by=given.by)
    try:
        book = shared.change(
            given, "Started", lambda book, found: changes.start(book, found, chat, take=given.take)
        )
    except changes.TakenError as taken:
        if shared.ask(f"{taken.whose} Take it? [y/N]", "n").lower() not in ("y", "yes"):
            raise
        book = shared.change(
            given, "Started", lambda book, found: changes.start(book, found, chat, take=True)
        )
    for row in queries.linked_to(book.db, book.row(given.id)["id"]) if given.format == "text" else ():
        if row["relation"] == "blocked-by" and row["state"] != "closed":
            print(f"! It is still blocked by {row['id']}.")


def run_reopen(words: list[str]) -> None:
    parser = shared.parser("reopen", "id")
    parser.add_argument("--reason", required=True)
    given = parser.parse_args(words)
    shared.change(given, "Reopened", lambda book, found: changes.reopen(book, found, given.reason))


def _add_fields(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--body", metavar="TEXT", help='the explanation, or "-" for standard input')
    parser.add_argument("--tag", dest="tags", action="append", metavar="TAG")
    parser.add_argument("--confidence", choices=(*CONFIDENCES, ""), metavar="{low,medium,high}")
    parser.add_argument("--stage", help="spark, exploring, validated, integrated, dormant, or your own word")
    parser.add_argument("--review-by", type=_day, metavar="DATE", help="when to look at it again")
    parser.add_argument(
        "--pinned", action=argparse.BooleanOptionalAction, help="a standing rule, in every brief"
    )
    parser.add_argument("--owner", metavar="NAME")
    parser.add_argument(
        "--trigger", dest="triggers", action="append", metavar="WORD", help="always brings it up"
    )
    parser.add_argument("--document", metavar="FILE", help="the name of a file that its triggers point to")


def _day(given: str) -> str:
    try:
        return given and date.fromisoformat(given).isoformat()
    except ValueError:
        raise argparse.ArgumentTypeError(f'"{given}" is not a date such as 2027-01-31') from None


def _fields(given: argparse.Namespace) -> dict[str, Any]:
    def clean(value: Any) -> Any:
        if isinstance(value, list):
            return [word for word in map(one_line, value) if word]
        return one_line(value) if isinstance(value, str) else value

    return {name: clean(value) for name in _FIELDS if (value := getattr(given, name)) is not None}
