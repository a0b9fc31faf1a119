"""`peek`. It goes straight to the holder, so it works with the daemon down."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.harness.chat import live_chat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")


def run(args: Arguments) -> None:
    snapshot = live_chat(load(), args.name, args.clock).look_once()
    value = {
        "agent": args.name,
        "activity": snapshot.activity,
        "screen": snapshot.screen,
        "draft": snapshot.box.draft,
    }
    output.print_either(args, value, snapshot.screen)
