"""`read`."""

import argparse
import re

from shiftlog.cli import arguments, own_files
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.notes import archive, file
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
        "notes": notes.path,
        "catch-up": home.catch_up_file(notes.agent),
        "seed": home.seed_file(notes.agent),
    }
    if args.what not in paths and not re.fullmatch(r"\d{4}-\d\d|lost", args.what):
        raise UsageError(f'"{args.what}" is not notes, catch-up, seed, or a month such as 2026-10.')
    path = paths.get(args.what) or archive.folder(notes.path) / f"{args.what}.md"
    path.stat()  # a missing file is an error here, not empty text
    print(printable(file.read(path).text).rstrip("\n"))
