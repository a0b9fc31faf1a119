"""`reopen`."""

import argparse
import os
import sys

from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import copies
from shiftlog.harness.launcher import Launcher
from shiftlog.journal.store import Journal

MORE_HELP = "It runs in this terminal. The agent, its notes and the old chat itself are left as they are."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--shift", type=int, metavar="N", help="default: the latest that has ended")


def run(args: Arguments) -> None:
    config = load()
    agent = config.agent(args.name)
    with Journal(config.home.journal) as journal:
        rows = [row for row in journal.handovers(agent.name) if "transcript" in row.facts]
    # A handover of journal 1 does not name its shift. Unless a start had failed, the numbers are the same.
    shifts = {row.facts.get("shift", row.handover.number): row.facts for row in rows}
    if not shifts:
        raise ShiftlogError(
            f"{agent.name} has no ended chat with a transcript. Try `shiftlog history {agent.name}`."
        )
    shift = list(shifts)[-1] if args.shift is None else args.shift
    if shift not in shifts:
        raise ShiftlogError(
            f"no ended chat of shift {shift} is known. They go from shift {min(shifts)} to {max(shifts)}."
        )
    path, transcript_format = shifts[shift]["transcript"]
    conversation = copies.Conversation(path or "", transcript_format, shifts[shift].get("model", ""))
    try:
        command, env = copies.for_a_person(Launcher(config, agent, 0), conversation)
    except ShiftlogError as error:
        raise ShiftlogError(f"{error} Try `shiftlog history {agent.name} --shift {shift}`.") from None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("reopen needs a terminal.")
    print(
        f"This is a copy of {agent.name}'s chat of shift {shift}. Nothing that you say here "
        f"reaches {agent.name}.",
        flush=True,
    )
    os.chdir(env["PWD"])
    os.execve(command[0], command, env)
