"""`rename`."""

import argparse
import re
import shlex
import sqlite3
from contextlib import suppress

from shiftlog.catchup import notebook
from shiftlog.cli import arguments, output, start_stop
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Agent
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError, ShiftlogError
from shiftlog.home import Home
from shiftlog.journal.opening import open_for_command
from shiftlog.supervisor import renaming
from shiftlog.supervisor.main import sole_daemon
from shiftlog.system import locks
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line

MORE_HELP = "Its chat hands over first. It keeps its notes, history, audit and inbox."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", metavar="OLD")
    parser.add_argument("new", metavar="NEW")


def run(args: Arguments) -> None:
    config, new = load(), args.new
    home, old = config.home, config.agent(args.name).name
    with open_for_command(config) as journal:
        renaming.check(config, journal, old, new)
        orders = start_stop.stop_for_a_change(config, old, quiet=args.json)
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
    agent = load().agents[new]
    lines = [
        f"Renamed {old} to {new}. Its notes are in {agent.notes}",
        *_still_called(old, agent, home, args.clock.wall()),
    ]
    if orders.wanted and locks.claimant(home.daemon_lock) is not None:
        lines.append(f"Its new chat is starting. Talk to it: shiftlog attach {new}")
    output.print_either(args, {"old": old, "new": new}, *lines)


def _still_called(old: str, agent: Agent, home: Home, now: float) -> list[str]:
    """Lines that say where the old name remains: in instructions and tasks, which are not ours to change."""
    lines = []
    with suppress(OSError):
        if re.search(rf"(?i)(?<![\w-]){re.escape(old)}(?![\w-])", decode(agent.instructions.read_bytes())):
            lines.append(f"Its instructions still say {old}. They are in {agent.instructions}")
    with suppress(OSError, ShiftlogError, sqlite3.Error):
        if tasks := notebook.open_tasks_of(old, home, agent.cwd, now):
            lines.append(f"The notebook still has tasks of {old}'s. To pass them on, run in {agent.cwd}:")
            lines += [
                f"  shiftlog book edit {shlex.quote(one_line(task))} --owner {agent.name}" for task in tasks
            ]
    return lines
