"""`init`."""

import argparse

from shiftlog.cli.arguments import Arguments
from shiftlog.config import edit
from shiftlog.home import Home

MORE_HELP = "The home is $SHIFTLOG_HOME, or ~/.shiftlog."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This command takes no arguments."""


def run(args: Arguments) -> None:
    home = Home.find()
    is_new = edit.create(home)
    print(f"Made {home.config}" if is_new else f"{home.config} is already there, and was left as it is.")
    print("Next: shiftlog add NAME --cwd FOLDER")
