"""`book show`."""

import argparse
from typing import Any

from shiftlog.cli.commands.book import shared, views
from shiftlog.report import layout

LOG_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "id")
    parser.add_argument(
        "--history", action="store_true", help="the whole log, with every assessment, and every successor"
    )


def run(args: argparse.Namespace) -> None:
    book = views.open_book(args.by, needs_actor=False)
    found = views.whole(book, book.get(args.id))
    shared.emit(args, found, describe(found, whole_log=args.history))


def describe(found: dict[str, Any], *, whole_log: bool) -> list[str]:
    lines = [*layout.paragraph(found["title"]), f"{found['id']}  ({found['label']})", found["path"]]
    facts = {name: found.get(name) for name in ("reason", "confidence", "review_by", "document")}
    facts["original"], facts["hash"] = ", ".join(found["originals"]), found.get("guarded") and found["hash"]
    facts["flagged"] = "; ".join(found["flags"])
    facts["tags"] = ", ".join(found["tags"])
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    lines += [f"this {link['relation']} {link['id']}" for link in found["links"]]
    lines += [f"{link['id']} {link['relation']} this" for link in found["linked_from"]]
    if found["body"]:
        lines += ["", found["body"]]
    if whole_log and found["successors"]:
        lines += ["", "Successors", *shared.listed(found["successors"])]
    log = found["log"] if whole_log else found["log"][-LOG_SHOWN:]
    if log:
        older = len(found["log"]) - len(log)
        lines += ["", f"Log ({older:,} older entries: --history)" if older else "Log"]
    for entry in log:
        lines.append(
            f"  {entry['at'][:16].replace('T', ' ')} {entry['by'] or ''}: "
            + entry["text"].replace("\n", "\n    ")
        )
    return lines
