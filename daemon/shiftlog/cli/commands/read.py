"""`read`."""

import argparse
import re
from pathlib import Path

from shiftlog.cli import arguments, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.notes import days, file
from shiftlog.notes.writing import archive
from shiftlog.text.formatting import printable

MORE_HELP = "For a chat whose file tools cannot reach them."
_WHAT = re.compile(r"notes|catch-up|seed|lost|\d{4}-\d\d")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="default: the agent whose chat this is")
    parser.add_argument("what", nargs="?", help="notes (default), catch-up, seed, lost, or a month: 2026-10")
    arguments.add_own_agent(parser)


def run(args: Arguments) -> None:
    if args.name and _WHAT.fullmatch(args.name) and not _WHAT.fullmatch(args.what or ""):
        args.name, args.what = args.what, args.name  # a name is not needed, and may come second
    elif args.name and not args.what and (args.agent or args.caller.agent) not in (None, args.name):
        args.name, args.what = (
            (args.name, None) if own_files.people().known_as(args.name) else (None, args.name)
        )
    args.what = args.what or "notes"
    notes, home = own_files.notes_of(arguments.named_agent(args)), Home.find()
    paths = {
        "notes": days.to_read(notes.path, args.clock.wall(), notes.zone),
        "catch-up": [home.catch_up_file(notes.agent)],
        "seed": [home.seed_file(notes.agent)],
        "lost": sorted(home.snapshots(notes.agent, notes.path).rglob("lost.md")),
    }
    if not _WHAT.fullmatch(args.what):
        raise UsageError(f'"{args.what}" is not notes, catch-up, seed, or a month such as 2026-10.')
    if args.what == "notes" and not paths["notes"]:
        raise ShiftlogError(f"{notes.path} has no daily files yet.")
    wanted = paths.get(args.what) or _of_month(notes.path, args.what)
    for path in wanted:
        path.stat()  # a missing file is an error here, not empty text
        name = f"==> {path} <==\n" if len(wanted) > 1 else ""
        print(name + printable(file.read(path).text).rstrip("\n"))


def _of_month(notes: Path, month: str) -> list[Path]:
    daily = (
        [notes / each.name for each in days.listed(notes) if each.day.startswith(month)]
        if notes.is_dir()
        else []
    )
    return daily or [archive.folder(notes) / f"{month}.md"]
