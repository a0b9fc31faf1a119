"""`note`."""

import argparse
import time

from shiftlog.cli import arguments, own_files
from shiftlog.notes import writer

MORE_HELP = "The time is added for you."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: argparse.Namespace) -> None:
    notes = own_files.notes_of(args.agent)
    writer.add_entry(notes.path, notes.agent, arguments.read_text(args.text), time.time(), notes.zone)
    print(f"Noted in {notes.path}")
