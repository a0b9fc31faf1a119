"""What the notebook's commands share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import Record
from shiftlog.cli import arguments, output
from shiftlog.cli.commands.book import views
from shiftlog.config.keys import read_text
from shiftlog.errors import UsageError
from shiftlog.report import layout
from shiftlog.text import printable


def add_common(parser: argparse.ArgumentParser, *positionals: str) -> None:
    for positional in positionals:
        parser.add_argument(positional)
    parser.add_argument(
        "--by", metavar="NAME", help="who is acting (default: $SHIFTLOG_AGENT, then git's user)"
    )
    parser.add_argument("--format", choices=["text", "json", "toon"], default="text")
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="the same as --format json"
    )


def add_json_file(parser: argparse.ArgumentParser, keys: tuple[str, ...]) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", help=f'JSON with {", ".join(keys)}; "-" is standard input'
    )


def read_json_file(args: argparse.Namespace, keys: tuple[str, ...]) -> Any:
    try:
        return json.loads(arguments.read_text(["-"]) if args.file == "-" else read_text(Path(args.file)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"that is not JSON ({error}). It takes the keys {', '.join(keys)}.") from None


def add_audience(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    for audience, about in (
        ("personal", "for you alone, in this project"),
        ("global", "for you, in every project"),
    ):
        choice.add_argument(
            f"--{audience}", dest="audience", action="store_const", const=audience, help=about
        )


def emit(args: argparse.Namespace, value: Any, lines: Iterable[str]) -> None:
    if args.format == "json":
        output.print_json(value)
    elif args.format == "toon":
        import toon_format

        print(toon_format.encode(value))
    else:
        output.print_lines(map(printable, lines))


def listed(records: list[dict[str, Any]]) -> list[str]:
    return [
        line
        for one in records
        for line in (f"{one['id']}  ({one['label']})", *layout.paragraph(one["title"], "  "))
    ]


def ask(question: str, default: str) -> str:
    """The default, when there is no terminal to ask."""
    try:
        return (input(f"{question} ").strip() if sys.stdin.isatty() else "") or default
    except EOFError:
        return default


def change(args: argparse.Namespace, done: str, action: Callable[[Notebook, Record], object]) -> Notebook:
    book = views.open_book(args.by, needs_actor=True)
    with book.writing():
        found = book.get(args.id)
        action(book, found)
    report(args, book, found.id, done)
    return book


def report(
    args: argparse.Namespace,
    book: Notebook,
    name: str,
    done: str,
    more: dict[str, Any] | None = None,
    lines: Iterable[str] = (),
) -> None:
    whole = views.whole(book, book.get(name))
    emit(args, whole | (more or {}), [f"{done} {whole['id']} ({whole['label']})", *lines])
