"""`reopen`."""

import argparse
import os
import sys
from typing import NamedTuple

from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import copies
from shiftlog.harness.launcher import Launcher
from shiftlog.journal.store import HandoverRow, Journal
from shiftlog.times import local_time

MORE_HELP = "It runs in this terminal. The agent, its notes and the old chat itself are left as they are."


class _Ended(NamedTuple):
    until: float
    conversation: copies.Conversation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--shift", type=int, metavar="N", help="default: the latest that has ended")
    parser.add_argument(
        "--conversation",
        type=int,
        metavar="N",
        help="of a shift that was cleared, from 1 (default: its last)",
    )


def run(args: Arguments) -> None:
    config = load()
    agent = config.agent(args.name)
    with Journal(config.home.journal) as journal:
        shifts = _by_shift(journal.handovers(agent.name))
    if not shifts:
        raise ShiftlogError(
            f"{agent.name} has no ended chat with a transcript. Try `shiftlog history {agent.name}`."
        )
    shift = list(shifts)[-1] if args.shift is None else args.shift
    if shift not in shifts:
        raise ShiftlogError(
            f"no ended chat of shift {shift} is known. They go from shift {min(shifts)} to {max(shifts)}."
        )
    ended = shifts[shift]
    number = len(ended) if args.conversation is None else args.conversation
    choices = "".join(
        f"\n  --conversation {place}  until {local_time.stamp(one.until, config.zone)}"
        for place, one in enumerate(ended, 1)
    )
    if not 1 <= number <= len(ended):
        raise ShiftlogError(f"shift {shift} has no ended conversation {number}. It has:{choices}")
    conversation = ended[number - 1].conversation
    try:
        command, env = copies.for_a_person(Launcher(config, agent, 0), conversation)
    except ShiftlogError as error:
        raise ShiftlogError(f"{error} Try `shiftlog history {agent.name} --shift {shift}`.") from None
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("reopen needs a terminal.")
    if len(ended) > 1:
        print(f"Shift {shift} was cleared. This is conversation {number} of these:{choices}")
    print(
        f"This is a copy of {agent.name}'s chat of shift {shift}. Nothing that you say here "
        f"reaches {agent.name}.",
        flush=True,
    )
    os.chdir(env["PWD"])
    os.execve(command[0], command, env)


def _by_shift(rows: list[HandoverRow]) -> dict[int, list[_Ended]]:
    """Each shift's ended conversations, oldest first. It has several if it was cleared."""
    shifts: dict[int, list[_Ended]] = {}
    for _, handover, facts in rows:
        if "transcript" in facts:
            path, transcript_format = facts["transcript"]
            conversation = copies.Conversation(path or "", transcript_format, facts.get("model", ""))
            until = facts.get("worked_at") or handover.stopped_at or handover.begun_at
            # Journal 1 does not name a handover's shift. Unless a start had failed, the numbers are the same.
            shifts.setdefault(facts.get("shift", handover.number), []).append(_Ended(until, conversation))
        for other in facts.get("other_conversations", []):
            conversation = copies.Conversation(other["transcript"], other["format"], other["model"])
            shifts.setdefault(other["shift"], []).append(_Ended(other["worked_at"], conversation))
    return {shift: sorted(ended, key=lambda one: one.until) for shift, ended in shifts.items()}
