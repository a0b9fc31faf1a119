"""`post`. People post too, so neither the author nor the addressee need be an agent."""

import argparse
import re
import sys

from shiftlog.agenda.changes import check_length
from shiftlog.board.posts import Purpose, addressed
from shiftlog.cli import arguments, output, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands import ask
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.notes.writing import writer

MORE_HELP = "Every agent gets it in its next first message, and the one that it is for at its next turn."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("--to", metavar="NAME", help="an agent, or the owner")
    parser.add_argument("--wake", action="store_true", help="start a turn for it, if that agent is idle")
    parser.add_argument("--fyi", action="store_true", help="with --to owner: it needs no answer")
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: Arguments) -> None:
    if args.wake and args.to is None:
        args.parser.error("--wake needs --to")
    args.caller.require_self(args.agent, "post only in its own name")
    text, people = arguments.read_text_to_keep(args.text), own_files.people()
    to = None if args.to is None else people.known_as(args.to)
    if args.to is not None and not (to or re.fullmatch(r"[\w.-]{1,40}", args.to)):
        raise UsageError(f'"{args.to}" is not a name. --to takes one agent or person.')
    if args.fyi and (to != people.owner or args.wake):
        args.parser.error("--fyi goes with --to owner alone")
    if args.fyi:
        check_length(text.strip())
    elif to == people.owner and people.known_as(args.caller.agent or args.agent or "") in people.agents:
        ask.ask(args, text)
        return
    if args.to and text.strip():
        text = addressed(
            text.strip(), to or args.to, Purpose.WAKE if args.wake else Purpose.FYI if args.fyi else None
        )
    path, zone = own_files.board()
    writer.add_entry(path, args.caller.agent or args.agent or people.owner, text, args.clock.wall(), zone)
    output.print_either(args, {"posted": str(path)}, f"Posted to {path}")
    if args.to and not to:
        names = [*people.agents, people.owner]
        hint = did_you_mean(args.to, names) or f" The names are: {', '.join(names)}."
        print(
            f'shiftlog: "{args.to}" is neither an agent nor the owner, so nobody is told.{hint}',
            file=sys.stderr,
        )
