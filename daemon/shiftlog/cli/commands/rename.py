"""`rename`."""

import argparse
import io
import re
import sqlite3
from contextlib import chdir, redirect_stdout, suppress

from shiftlog.catchup import notebook
from shiftlog.cli import arguments, output, start_stop
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.dispatch import dispatch
from shiftlog.config.load import load
from shiftlog.config.schema import Agent
from shiftlog.control import api, client
from shiftlog.errors import DaemonDownError, ShiftlogError, cause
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
        *_pass_on(old, agent, home, args.clock.wall()),
    ]
    if orders.wanted and locks.claimant(home.daemon_lock) is not None:
        lines.append(f"Its new chat is starting. Talk to it: shiftlog attach {new}")
    output.print_either(args, {"old": old, "new": new}, *lines)


def _pass_on(old: str, agent: Agent, home: Home, now: float) -> list[str]:
    """Give the agent its open tasks under its new name. Returns lines on that, and on what is left to do."""
    lines = []
    with suppress(OSError):
        if re.search(rf"(?i)(?<![\w-]){re.escape(old)}(?![\w-])", decode(agent.instructions.read_bytes())):
            lines.append(f"Its instructions still have the word {old}. They are in {agent.instructions}")
    tasks = []
    with suppress(OSError, ShiftlogError, sqlite3.Error):
        tasks = notebook.open_tasks_of(old, home, agent.cwd, now)
    for task in tasks:
        try:
            with chdir(agent.cwd), redirect_stdout(io.StringIO()):
                dispatch(["book", "edit", "--owner", agent.name, "--", task])
        except (OSError, ShiftlogError) as error:
            lines.append(f"The task {one_line(task)} is still {old}'s: {cause(error)}")
        else:
            lines.append(f"The task {one_line(task)} is now {agent.name}'s.")
    return lines
