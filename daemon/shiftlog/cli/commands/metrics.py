"""`metrics`."""

import argparse

from shiftlog.config.load import load
from shiftlog.report import metrics

MORE_HELP = "With `metrics_file` set, the daemon keeps a file of them current."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    print(metrics.render(load()), end="")
