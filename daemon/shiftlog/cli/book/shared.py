"""What the notebook's commands share."""

import argparse
import sys
from collections.abc import Callable, Iterable
from typing import Any

from shiftlog.actions import book as actions
from shiftlog.book.notebook import Notebook
from shiftlog.book.record import Record
from shiftlog.cli import common
from shiftlog.cli.book import COMMANDS
from shiftlog.report import layout
from shiftlog.text import printable


def parser(name: str, *positionals: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        f"shiftlog book {name}", description=f"{COMMANDS[name][1]}.", allow_abbrev=False
    )
    for positional in positionals:
        made.add_argument(positional)
    made.add_argument(
        "--by", metavar="NAME", help="who is acting (default: $SHIFTLOG_AGENT, then git's user)"
    )
    made.add_argument("--format", choices=["text", "json", "toon"], default="text")
    made.add_argument(
        "--json", dest="format", action="store_const", const="json", help="the same as --format json"
    )
    return made


def add_audience(made: argparse.ArgumentParser) -> None:
    choice = made.add_mutually_exclusive_group()
    for audience, about in (
        ("personal", "for you alone, in this project"),
        ("global", "for you, in every project"),
    ):
        choice.add_argument(
            f"--{audience}", dest="audience", action="store_const", const=audience, help=about
        )


def emit(given: argparse.Namespace, value: Any, lines: Iterable[str]) -> None:
    if given.format == "json":
        common.print_json(value)
    elif given.format == "toon":
        import toon_format

        print(toon_format.encode(value))
    else:
        common.print_lines(map(printable, lines))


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


def change(given: argparse.Namespace, done: str, action: Callable[[Notebook, Record], object]) -> Notebook:
    book = actions.open_book(given.by, needs_actor=True)
    with book.writing():
        found = book.get(given.id)
        action(book, found)
    report(given, book, found.id, done)
    return book


def report(
    given: argparse.Namespace,
    book: Notebook,
    name: str,
    done: str,
    more: dict[str, Any] | None = None,
    lines: Iterable[str] = (),
) -> None:
    whole = actions.whole(book, book.get(name))
    emit(given, whole | (more or {}), [f"{done} {whole['id']} ({whole['label']})", *lines])
