"""`schedule`."""

import argparse
import time
from datetime import datetime
from itertools import islice

from shiftlog import clock
from shiftlog.cli import arguments, output, times
from shiftlog.config.load import load
from shiftlog.supervisor import slots


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")
    parser.add_argument("--from", dest="start", metavar="WHEN", help="an ISO date or time (default: now)")
    parser.add_argument(
        "--count", type=int, default=7, metavar="N", help="how many, up to 10,000 (default: 7)"
    )


def run(args: argparse.Namespace) -> None:
    if not 1 <= args.count <= 10_000:
        args.parser.error("--count takes 1 to 10000")
    config, now = load(), time.time()
    tz = config.zone
    start = times.read_time(args.start, tz, now, ahead=True) if args.start else now
    coming = list(islice(slots.following(config.agent(args.name).restart_at, tz, start), args.count))
    lines = [f"{datetime.fromtimestamp(slot, tz):%a} {clock.stamp(slot, tz)}" for slot in coming]
    value = {"slots": [clock.iso(slot, tz) for slot in coming]}
    output.print_either(args, value, *lines or [f"{args.name} has no schedule."])
