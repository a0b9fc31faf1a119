"""`metrics`."""

import argparse

from shiftlog.cli.arguments import Arguments
from shiftlog.control import overview
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.report import metrics

MORE_HELP = "With `metrics_file` set, the daemon keeps a file of them current."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This command takes no arguments."""


def run(args: Arguments) -> None:
    home = Home.find()
    status = overview.current(home, args.clock)
    with Journal(home.journal) as journal:
        print(metrics.render(status, journal), end="")
