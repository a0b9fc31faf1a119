"""`run`."""

import argparse
import signal

from shiftlog.cli.arguments import Arguments

MORE_HELP = "It starts every agent that was not stopped. Ending it leaves the chats running."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="log to the file only")


def run(args: Arguments) -> int:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until the daemon is ready to reload
    from shiftlog.supervisor import main  # only now, since a SIGHUP could come while its libraries load

    return main.run(args.clock, quiet=args.quiet)
