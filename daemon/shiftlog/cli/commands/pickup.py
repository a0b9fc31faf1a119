"""`pickup`."""

import argparse

from shiftlog.cli import arguments, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.notes.writing import writer

MORE_HELP = "The receipt goes at their top."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("code", help="from the last handover line of the notes")
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: Arguments) -> None:
    args.caller.require_self(args.agent, "sign only for its own notes")
    notes = own_files.notes_of(args.agent)
    writer.sign(
        notes.path,
        own_files.author(),
        args.code,
        arguments.read_text(args.text),
        args.clock.wall(),
        notes.zone,
    )
    print(f"Signed for {notes.path}")
