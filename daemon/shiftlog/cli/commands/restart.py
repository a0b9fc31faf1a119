"""`restart`."""

import argparse

from shiftlog.cli import start_stop


def add_arguments(parser: argparse.ArgumentParser) -> None:
    start_stop.add_arguments(parser, done="the new chat has its first message")


def run(args: argparse.Namespace) -> int:
    return start_stop.give("restart", args)
