"""Printing the answers of the notebook's commands, as text, JSON or TOON."""

from collections.abc import Iterable
from typing import Any

import toon_format

from shiftlog.book.notebook import Notebook
from shiftlog.book.reading import views
from shiftlog.cli import output
from shiftlog.cli.arguments import Arguments
from shiftlog.report import layout
from shiftlog.text.formatting import printable


def print_answer(args: Arguments, value: Any, lines: Iterable[str]) -> None:
    """Print `value` as JSON or TOON if --format asks for that, and otherwise `lines`."""
    if args.format == "json":
        output.print_json(value)
    elif args.format == "toon":
        print(toon_format.encode(_printable_throughout(value)))
    else:
        output.print_lines(map(printable, lines))


def _printable_throughout(value: Any) -> Any:
    """A copy with no control characters in any text or key. TOON, unlike our JSON, passes most through."""
    if isinstance(value, dict):
        return {printable(key): _printable_throughout(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable_throughout(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def print_change(
    args: Arguments,
    book: Notebook,
    name: str,
    verb: str,
    extra_keys: dict[str, Any] | None = None,
    extra_lines: Iterable[str] = (),
) -> None:
    """Say what was done to a record, as in "Closed ID (task, closed)". JSON and TOON get all of it."""
    details = views.details(book, book.get(name))
    headline = f"{verb} {details['id']} ({details['label']})"
    print_answer(args, details | (extra_keys or {}), [headline, *extra_lines])


def summary_lines(summaries: list[dict[str, Any]]) -> list[str]:
    """A list of records as text: the id and label of each, with its title below."""
    lines = []
    for summary in summaries:
        lines.append(f"{summary['id']}  ({summary['label']})")
        lines += layout.paragraph(summary["title"], "  ")
    return lines


def warning_lines(warnings: list[str]) -> list[str]:
    return [line for warning in warnings for line in layout.paragraph(warning, "! ")]
