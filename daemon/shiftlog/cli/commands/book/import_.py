"""`book import`."""

import argparse
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from shiftlog.book.importing import merge
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.book import common_arguments, opening, printing
from shiftlog.text.formatting import count

_WARNINGS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common_arguments.add_basics(parser, "path")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
    common_arguments.add_audience(parser)


def run(args: Arguments) -> None:
    book = opening.open_book(args, needs_actor=True, or_global=args.audience == "global")
    with nullcontext() if args.dry_run else book.writing():
        report = merge.run(book, Path(args.path), args.audience or "project", dry_run=args.dry_run)
    lines = printing.warning_lines(report.warnings[:_WARNINGS_SHOWN])
    if (not_shown := len(report.warnings) - _WARNINGS_SHOWN) > 0:
        lines.append(f"! and {count(not_shown, 'more warning')}; --json has them all")
    totals = (
        f"{report.format}: {len(report.added):,} added, {len(report.updated):,} updated, "
        f"{report.unchanged:,} unchanged, {count(len(report.conflicts), 'conflict')}."
    )
    lines.append(f"{totals} Nothing was changed." if args.dry_run else totals)
    printing.print_answer(args, asdict(report), lines)
