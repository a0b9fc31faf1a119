"""`metrics`."""

import argparse

from shiftlog.control import overview
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.report import metrics

MORE_HELP = "With `metrics_file` set, the daemon keeps a file of them current."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    home = Home.find()
    status = overview.current(home)
    with Journal(home.journal) as journal:
        print(metrics.render(status, journal), end="")
