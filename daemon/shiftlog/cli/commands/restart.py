"""`restart`."""

import argparse

from shiftlog.cli import ordering


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ordering.add_arguments(parser, done="the new chat has its first message")


def run(args: argparse.Namespace) -> int:
    return ordering.give("restart", args)
