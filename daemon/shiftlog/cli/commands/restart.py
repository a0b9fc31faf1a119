"""`restart`."""

import argparse

from shiftlog.cli import start_stop
from shiftlog.cli.arguments import Arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    start_stop.add_arguments(parser, done="the new chat has its first message")


def run(args: Arguments) -> int:
    return start_stop.give("restart", args)
