"""`reload`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.control import orders
from shiftlog.home import Home

MORE_HELP = "A broken one is reported, and the old one stays."
_MEANS = {
    "added": "",
    "changed": " (how a chat is started changes at its next handover)",
    "removed": " (handing over and stopping)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> None:
    changes = orders.ask_daemon(Home.find(), "reload")
    lines = [f"{kind.title()}: {', '.join(names)}{_MEANS[kind]}" for kind, names in changes.items() if names]
    output.print_either(args, changes, "Reloaded.", *lines)
