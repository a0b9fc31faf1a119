"""`note`."""

import argparse
import time

from shiftlog.cli import arguments, own_files
from shiftlog.notes import marks, writer
from shiftlog.text import printable

MORE_HELP = "The time is added for you."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_own_agent(parser)
    pinning = parser.add_mutually_exclusive_group()
    pinning.add_argument(
        "--pin", action="store_true", help="never archive this entry, as for a standing order"
    )
    pinning.add_argument(
        "--unpin", action="store_true", help="write nothing, and unpin the entry that has this text in it"
    )


def run(args: argparse.Namespace) -> None:
    notes = own_files.notes_of(args.agent)
    text = arguments.read_text(args.text)
    if args.unpin:
        from shiftlog.notes import pins  # the reader is slow to load, and an entry does without it

        print(f"Unpinned: {pins.unpin(notes.path, text, notes.zone)}")
        return
    pin = f"\n{marks.PIN}" if args.pin and printable(text).strip() else ""
    writer.add_entry(notes.path, notes.agent, text.rstrip() + pin, time.time(), notes.zone)
    print(f"Noted in {notes.path}" + (", and pinned" if pin else ""))
