"""`note`."""

import argparse
import os
import time

from shiftlog.cli import arguments, own_files
from shiftlog.home import Home
from shiftlog.notes import days, marks
from shiftlog.notes.writing import writer
from shiftlog.text.formatting import printable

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
        from shiftlog.notes.writing import pins  # the reader is slow to load, and an entry does without it

        print(f"Unpinned: {pins.unpin(notes.path, text, notes.zone)}")
        return
    pin = f"\n{marks.PIN}" if args.pin and printable(text).strip() else ""
    now = time.time()
    if not os.path.lexists(notes.path) and days.was_a_folder(Home.find().snapshots(notes.agent, notes.path)):
        notes.path.mkdir(parents=True, exist_ok=True)
    writer.add_entry(notes.path, notes.agent, text.rstrip() + pin, now, notes.zone)
    print(f"Noted in {days.file_for(notes.path, now, notes.zone)}" + (", and pinned" if pin else ""))
