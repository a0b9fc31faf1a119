"""`book import`."""

import argparse
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from shiftlog.cli.commands.book import shared, views
from shiftlog.report import layout
from shiftlog.text import count

_WARNINGS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_common(parser, "path")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
    shared.add_audience(parser)


def run(args: argparse.Namespace) -> None:
    from shiftlog.book.importing import merge

    book = views.open_book(args.by, needs_actor=True, or_global=args.audience == "global")
    with nullcontext() if args.dry_run else book.writing():
        report = merge.run(book, Path(args.path), args.audience or "project", dry_run=args.dry_run)
    lines = [
        line for warning in report.warnings[:_WARNINGS_SHOWN] for line in layout.paragraph(warning, "! ")
    ]
    if (more := len(report.warnings) - _WARNINGS_SHOWN) > 0:
        lines.append(f"! and {count(more, 'more warning')}; --json has them all")
    lines.append(
        f"{report.format}: {len(report.added):,} added, {len(report.updated):,} updated, "
        f"{report.unchanged:,} unchanged, {count(len(report.conflicts), 'conflict')}."
        + (" Nothing was changed." if args.dry_run else "")
    )
    shared.emit(args, asdict(report), lines)
