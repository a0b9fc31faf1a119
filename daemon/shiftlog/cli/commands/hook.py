"""`hook`, as a person meets it. A harness's own calls go straight to cli/hook_event.py."""

import argparse

from shiftlog.cli.arguments import Arguments

MORE_HELP = (
    "A harness runs this at each hook event. It brings up notebook records, and in a supervised chat "
    "tells the daemon of the event. It always exits 0."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--book", action="store_true", help="only bring up notebook records")


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Wrong arguments are no error here, since a failing hook would block the person's prompt."""
    return argparse.Namespace()


def run(args: Arguments) -> None:
    args.parser.print_help()
