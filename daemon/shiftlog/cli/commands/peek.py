"""`peek`. It goes straight to the holder, so it works with the daemon down."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.harness.chat import Chat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")


def run(args: argparse.Namespace) -> None:
    config = load()
    chat = Chat(config.home, config.agent(args.name))
    chat.holder.require_chat()
    with chat.holder.connect() as connection:
        snapshot = chat.look(connection)
    value = {
        "agent": args.name,
        "activity": snapshot.activity,
        "screen": snapshot.screen,
        "draft": snapshot.box.draft,
    }
    output.print_either(args, value, snapshot.screen)
