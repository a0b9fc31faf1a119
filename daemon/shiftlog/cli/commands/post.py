"""`post`. People post too, so neither the author nor the addressee need be an agent."""

import argparse
import os
import re
import sys
import time

from shiftlog.board.posts import Purpose, addressed
from shiftlog.cli import arguments, own_files
from shiftlog.config.owner import ANY_OWNER
from shiftlog.errors import UsageError, did_you_mean
from shiftlog.notes.writing import writer

MORE_HELP = "Every agent gets it in its next first message, and the one that it is for at its next turn."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", metavar="NAME", help="an agent, or the owner")
    parser.add_argument("--wake", action="store_true", help="start a turn for it, if that agent is idle")
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: argparse.Namespace) -> None:
    if args.wake and args.to is None:
        args.parser.error("--wake needs --to")
    text, people, own = arguments.read_text(args.text), own_files.people(), os.environ.get("SHIFTLOG_AGENT")
    if own and args.agent not in (None, own) and _known(args.agent, people) == people.owner:
        raise UsageError("an agent cannot post in its owner's name.")
    to = None if args.to is None else _known(args.to, people)
    if args.to is not None and not (to or re.fullmatch(r"[\w.-]{1,40}", args.to)):
        raise UsageError(f'"{args.to}" is not a name. --to takes one agent or person.')
    if args.to and text.strip():
        text = addressed(text.strip(), to or args.to, Purpose.WAKE if args.wake else None)
    path, zone = own_files.board()
    writer.add_entry(path, args.agent or own or people.owner, text, time.time(), zone)
    print(f"Posted to {path}")
    if args.to and not to:
        names = [*people.agents, people.owner]
        hint = did_you_mean(args.to, names) or f" The names are: {', '.join(names)}."
        print(
            f'shiftlog: "{args.to}" is neither an agent nor the owner, so nobody is told.{hint}',
            file=sys.stderr,
        )


def _known(name: str, people: own_files.People) -> str | None:
    """The agent or owner that goes by `name`, in any case."""
    names = {ANY_OWNER: people.owner} | {each.casefold(): each for each in (people.owner, *people.agents)}
    return names.get(name.casefold())
