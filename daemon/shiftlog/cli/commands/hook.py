"""`hook`, as a person meets it. A harness's own calls go straight to cli/hook_event.py."""

import argparse

from shiftlog.cli.arguments import Arguments

MORE_HELP = (
    "A harness runs this at each hook event. It brings up notebook records, and in a supervised chat "
    "tells the daemon of the event. It exits 0, even after a fault of its own. The one exception is "
    "exit 2, when the daemon asks it to put off a compaction because the chat has unwritten work."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--book", action="store_true", help="only bring up notebook records")
    parser.add_argument(
        "--hides-dialog", action="store_true", help="for a harness that shows no prompt while its hook waits"
    )


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Ignore the arguments, even wrong ones, since a failing hook would block the person's prompt."""
    return argparse.Namespace()


def run(args: Arguments) -> None:
    args.parser.print_help()
