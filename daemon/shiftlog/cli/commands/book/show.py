"""`book show`."""

import argparse
from typing import Any

from shiftlog.book.reading import views
from shiftlog.book.records.record import Record
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.report import layout

ENTRIES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "id")
    parser.add_argument(
        "--history", action="store_true", help="the whole log, with every assessment, and every successor"
    )


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=False)
    record = book.get(args.id)
    details = views.details(book, record)
    printing.print_answer(args, details, _describe(record, details, history=args.history))


def _describe(record: Record, details: dict[str, Any], *, history: bool) -> list[str]:
    lines = [*layout.paragraph(details["title"]), f"{details['id']}  ({details['label']})", details["path"]]
    facts = {key: details.get(key) for key in ("reason", "confidence", "review_by", "document")}
    facts["original"] = ", ".join(details["originals"])
    facts["hash"] = details["hash"] if details.get("guarded") else None
    facts["flagged"] = "; ".join(details["flags"])
    facts["tags"] = ", ".join(details["tags"])
    facts["hold"] = record.hold
    for key, value in (*facts.items(), *record.other_fields().items()):
        if value:
            lines.append(f"{key}: {value}".replace("\n", "\n  "))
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
        when = entry["at"][: 10 if entry["precision"] == "day" else 16].replace("T", " ")
        heading = f"{when} {entry['by']}" if entry["by"] else when
        text = entry["text"].replace("\n", "\n    ")
        lines.append(f"  {heading}: {text}")
    return lines
