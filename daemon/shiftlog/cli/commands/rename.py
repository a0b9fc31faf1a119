"""`rename`."""

import argparse

from shiftlog import locks
from shiftlog.cli import arguments, ordering, output
from shiftlog.config.load import load
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError
from shiftlog.journal.opening import open_for_command
from shiftlog.keeping import renaming
from shiftlog.supervisor.main import sole_daemon

MORE_HELP = "Its chat hands over first. It keeps its notes, history, audit and inbox."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", metavar="OLD")
    parser.add_argument("new", metavar="NEW")


def run(args: argparse.Namespace) -> None:
    config, old, new = load(), args.name, args.new
    home = config.home
    with open_for_command(home) as journal:
        renaming.check(config, journal, old, new)
        orders = ordering.stop_for_a_change(config, old, quiet=args.json)
        try:
            client.rename(home, old, new)
        except DaemonDownError:
            with sole_daemon(home):
                renaming.carry_out(config, journal, old, new)
        else:
            if orders.wanted or orders.resume_at:
                client.order(
                    home, api.Order("start" if orders.wanted else "stop", [new], until=orders.resume_at)
                )
    lines = [f"Renamed {old} to {new}. Its notes are in {load().agents[new].notes}"]
    if orders.wanted and locks.claimant(home.daemon_lock) is not None:
        lines.append(f"Its new chat is starting. Talk to it: shiftlog attach {new}")
    output.print_either(args, {"old": old, "new": new}, *lines)
