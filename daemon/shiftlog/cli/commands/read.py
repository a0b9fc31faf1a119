"""`read`."""

import argparse
import re
import time
from pathlib import Path

from shiftlog.cli import arguments, own_files
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.notes import archive, days, file
from shiftlog.text import printable

MORE_HELP = "For a chat whose file tools cannot reach them."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what", nargs="?", default="notes", help="notes (default), catch-up, seed, or a month: 2026-10"
    )
    arguments.add_own_agent(parser)


def run(args: argparse.Namespace) -> None:
    notes, home = own_files.notes_of(args.agent), Home.find()
    paths = {
        "notes": days.to_read(notes.path, time.time(), notes.zone),
        "catch-up": [home.catch_up_file(notes.agent)],
        "seed": [home.seed_file(notes.agent)],
        "lost": sorted(home.snapshots(notes.agent, notes.path).rglob("lost.md")),
    }
    if args.what not in paths and not re.fullmatch(r"\d{4}-\d\d", args.what):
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
