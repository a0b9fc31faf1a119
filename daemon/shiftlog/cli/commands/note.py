"""`note`."""

import argparse
import os

from shiftlog.cli import arguments, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.home import Home
from shiftlog.notes import days, marks
from shiftlog.notes.writing import writer
from shiftlog.text.formatting import printable

MORE_HELP = "The time is added for you. From outside a chat it is the owner's entry, not the agent's."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_own_agent(parser)
    pinning = parser.add_mutually_exclusive_group()
    pinning.add_argument("--pin", action="store_true", help="keep it on the agenda; the owner's is an order")
    pinning.add_argument(
        "--unpin", action="store_true", help="write nothing, and unpin the entry that has this text in it"
    )


def run(args: Arguments) -> None:
    args.caller.require_self(args.agent, "write only in its own notes")
    notes = own_files.notes_of(args.agent)
    text = arguments.read_text_to_keep(args.text)
    if args.unpin or (args.pin and not args.caller.agent):
        from shiftlog.cli import pinning  # the agenda is slow to load, and an entry does without it

        if args.unpin:
            print(f"Unpinned: {pinning.unpin(args, text)}")
            return
        pinning.give_as_order(args, text)
    pin = f"\n{marks.PIN}" if args.pin and printable(text).strip() else ""
    now = args.clock.wall()
    if not os.path.lexists(notes.path) and days.was_a_folder(Home.find().snapshots(notes.agent, notes.path)):
        notes.path.mkdir(parents=True, exist_ok=True)
    writer.add_entry(notes.path, own_files.author(), text.rstrip() + pin, now, notes.zone)
    print(f"Noted in {days.file_for(notes.path, now, notes.zone)}" + (", and pinned" if pin else ""))
