"""`hold`."""

import argparse

from shiftlog.cli import arguments, own_files, times
from shiftlog.cli.arguments import Arguments
from shiftlog.notes import hold
from shiftlog.times import local_time

MORE_HELP = "A hold lasts at most 24h. `restart` and `stop` still work."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--for", dest="length", metavar="DURATION", help="such as 90m or 4h")
    choice.add_argument("--release", action="store_true", help="end the hold now")
    parser.add_argument("reason", nargs="*", help="shown in `status`")
    arguments.add_own_agent(parser)


def run(args: Arguments) -> None:
    seconds = times.read_duration(args.length or "0")
    args.caller.require_self(args.agent, "put off only its own handovers")
    notes = own_files.notes_of(args.agent)
    if not seconds:
        hold.path(notes.path, notes.agent).unlink(missing_ok=True)
        print(f"{notes.agent} is not on hold.")
        return
    until = hold.put(notes.path, notes.agent, seconds, " ".join(args.reason), args.clock.wall()).until
    capped = " That is the limit of 24h." if seconds > hold.LIMIT else ""
    print(f"{notes.agent} is on hold until {local_time.stamp(until, notes.zone)}.{capped}")
