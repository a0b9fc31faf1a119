"""`reload`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.control import client
from shiftlog.home import Home

MORE_HELP = "A broken one is reported, and the old one stays."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> None:
    changes = client.reload(Home.find())
    lines = [
        f"{title}: {', '.join(names)}{meaning}"
        for title, names, meaning in (
            ("Added", changes["added"], ""),
            ("Changed", changes["changed"], " (timeouts and schedules now, the rest at the next handover)"),
            ("Removed", changes["removed"], " (handing over and stopping)"),
        )
        if names
    ]
    output.print_either(args, changes, "Reloaded.", *lines)
