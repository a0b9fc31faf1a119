"""start, stop, restart."""

import argparse
import sys
import time
from functools import partial
from typing import Any

from shiftlog.actions import orders
from shiftlog.cli import common
from shiftlog.errors import UsageError
from shiftlog.report import audit

_UNDER_WAY = {"start": "starting", "stop": "stopping", "restart": "handing over"}


def start(words: list[str]) -> int:
    return _give("start", _parser("start", "the new chat has its first message").parse_intermixed_args(words))


def restart(words: list[str]) -> int:
    return _give(
        "restart", _parser("restart", "the new chat has its first message").parse_intermixed_args(words)
    )


def stop(words: list[str]) -> int:
    parser = _parser("stop", "the chat is gone")
    parser.add_argument("--now", action="store_true", help="ask for no notes; works with the daemon down")
    parser.add_argument(
        "--until", metavar="WHEN", help="start again at this date or time, or after this long"
    )
    given = parser.parse_intermixed_args(words)
    now, until = time.time(), None
    if given.until and (until := common.moment(given.until, common.config().zone, now, ahead=True)) <= now:
        raise UsageError(f"--until {given.until} is in the past.")
    return _give("stop", given, now=given.now, until=until)


def _parser(name: str, done: str) -> argparse.ArgumentParser:
    parser = common.parser(name, reports=True)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--all", action="store_true", help="every agent")
    parser.add_argument("--wait", action="store_true", help=f"return only when {done}")
    return parser


def _give(order: str, given: argparse.Namespace, **details: Any) -> int:
    if bool(given.names) == given.all:
        raise UsageError(f"name the agents to {order}, or give --all, but not both.")
    config = common.config()
    names = list(dict.fromkeys(given.names or config.agents))
    shifts = orders.give(config, order, names, **details) if names else {}
    results = {name: {"name": name, "result": _UNDER_WAY[order], "error": None} for name in names}
    progress = str if given.json else partial(print, file=sys.stderr)
    for name, state, failure in orders.outcomes(config, order, shifts, progress) if given.wait else ():
        result = "stopped" if order == "stop" else "running"
        results[name] = {"name": name, "result": "failed" if failure else result, "error": failure}
        if failure:
            print(f"shiftlog: {name}: {failure}", file=sys.stderr)
        elif not given.json:
            ended = state.arrival if state.arrival and state.arrival.stop and order != "start" else None
            print(
                f"{name}: {result}" + (f" (last chat: {audit.outcome(ended)})" if ended else ""), flush=True
            )
    if given.json:
        common.print_json({"agents": list(results.values())})
    elif not given.wait:
        common.print_lines([f"{name}: {_UNDER_WAY[order]}" for name in names] or ["There are no agents."])
    return int(any(result["error"] for result in results.values()))
