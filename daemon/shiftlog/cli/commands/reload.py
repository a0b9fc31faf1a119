"""`reload`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.control import client
from shiftlog.home import Home

MORE_HELP = "A broken one is reported, and the old one stays."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)


def run(args: Arguments) -> None:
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
    if changes["added"] and changes["removed"]:
        lines.append("A new name is a new agent. To keep an agent's memory, use `shiftlog rename`.")
    output.print_either(args, changes, "Reloaded.", *lines)
