"""`pickup`."""

import argparse
import time

from shiftlog.cli import arguments, own_files
from shiftlog.notes.writing import writer

MORE_HELP = "The receipt goes at their top."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", help="from the last handover line of the notes")
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: argparse.Namespace) -> None:
    notes = own_files.notes_of(args.agent)
    writer.sign(notes.path, notes.agent, args.code, arguments.read_text(args.text), time.time(), notes.zone)
    print(f"Signed for {notes.path}")
