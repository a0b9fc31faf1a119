"""`post`. People post too, so neither the author nor the addressee need be an agent."""

import argparse
import getpass
import os
import re
import time

from shiftlog.cli import arguments, own_files
from shiftlog.errors import UsageError
from shiftlog.notes import writer

MORE_HELP = "Every agent gets it in its next first message."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--to", metavar="NAME", help="whom it is for; that agent gets it first")
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: argparse.Namespace) -> None:
    text = arguments.read_text(args.text)
    if args.to is not None and not re.fullmatch(r"[\w.-]{1,40}", args.to):
        raise UsageError(f'"{args.to}" is not a name. --to takes one agent or person.')
    if args.to and text.strip():
        text = f"To {args.to}: {text.strip()}"
    path, zone = own_files.board()
    author = args.agent or os.environ.get("SHIFTLOG_AGENT") or getpass.getuser()
    writer.add_entry(path, author, text, time.time(), zone)
    print(f"Posted to {path}")
