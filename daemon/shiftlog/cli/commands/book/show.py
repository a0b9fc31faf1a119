"""`book show`."""

import argparse
from typing import Any

from shiftlog.book.reading import views
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.report import layout

ENTRIES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument(
        "--history", action="store_true", help="the whole log, with every assessment, and every successor"
    )


def run(args: argparse.Namespace) -> None:
    book = opening.open_book(args.by, needs_actor=False)
    details = views.details(book, book.get(args.id))
    printing.print_answer(args, details, _describe(details, history=args.history))


def _describe(details: dict[str, Any], *, history: bool) -> list[str]:
    lines = [*layout.paragraph(details["title"]), f"{details['id']}  ({details['label']})", details["path"]]
    facts = {key: details.get(key) for key in ("reason", "confidence", "review_by", "document")}
    facts["original"] = ", ".join(details["originals"])
    facts["hash"] = details["hash"] if details.get("guarded") else None
    facts["flagged"] = "; ".join(details["flags"])
    facts["tags"] = ", ".join(details["tags"])
    lines += [f"{key}: {value}" for key, value in facts.items() if value]
    lines += [f"this {link['relation']} {link['id']}" for link in details["links"]]
    lines += [f"{link['id']} {link['relation']} this" for link in details["linked_from"]]
    if details["body"]:
        lines += ["", details["body"]]
    if history and details["successors"]:
        lines += ["", "Successors", *printing.summary_lines(details["successors"])]
    return lines + _log_lines(details["log"], history=history)


def _log_lines(entries: list[dict[str, Any]], *, history: bool) -> list[str]:
    if not entries:
        return []
    shown = entries if history else entries[-ENTRIES_SHOWN:]
    older = len(entries) - len(shown)
    lines = ["", f"Log ({older:,} older entries: --history)" if older else "Log"]
    for entry in shown:
        minute = entry["at"][:16].replace("T", " ")
        text = entry["text"].replace("\n", "\n    ")
        lines.append(f"  {minute} {entry['by'] or ''}: {text}")
    return lines
