"""What `start`, `stop` and `restart` share."""

import argparse
import sys
from functools import partial
from typing import Any

from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.control import orders
from shiftlog.errors import UsageError
from shiftlog.report import audit

_UNDER_WAY = {"start": "starting", "stop": "stopping", "restart": "handing over"}


def add_arguments(parser: argparse.ArgumentParser, *, done: str) -> None:
    arguments.add_json(parser)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--all", action="store_true", help="every agent")
    parser.add_argument("--wait", action="store_true", help=f"return only when {done}")


def give(order: str, args: argparse.Namespace, **details: Any) -> int:
    if bool(args.names) == args.all:
        raise UsageError(f"name the agents to {order}, or give --all, but not both.")
    config = load()
    names = list(dict.fromkeys(args.names or config.agents))
    shifts = orders.give(config, order, names, **details) if names else {}
    results = {name: {"name": name, "result": _UNDER_WAY[order], "error": None} for name in names}
    progress = str if args.json else partial(print, file=sys.stderr)
    for name, state, failure in orders.outcomes(config, order, shifts, progress) if args.wait else ():
        result = "stopped" if order == "stop" else "running"
        results[name] = {"name": name, "result": "failed" if failure else result, "error": failure}
        if failure:
            print(f"shiftlog: {name}: {failure}", file=sys.stderr)
        elif not args.json:
            ended = state.arrival if state.arrival and state.arrival.stop and order != "start" else None
            print(
                f"{name}: {result}" + (f" (last chat: {audit.outcome(ended)})" if ended else ""), flush=True
            )
    if args.json:
        output.print_json({"agents": list(results.values())})
    elif not args.wait:
        output.print_lines([f"{name}: {_UNDER_WAY[order]}" for name in names] or ["There are no agents."])
    return int(any(result["error"] for result in results.values()))
