"""`schedule`."""

import argparse
from collections.abc import Sequence
from datetime import datetime, tzinfo
from itertools import islice

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Agent
from shiftlog.times import local_time, slots, when
from shiftlog.times.timetable import Rule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="default: every agent")
    parser.add_argument(
        "--from", dest="start", metavar="WHEN", help="such as monday or 2026-10-05 (default: now)"
    )
    parser.add_argument(
        "--count", type=int, default=7, metavar="N", help="how many, up to 10,000 (default: 7)"
    )


def run(args: Arguments) -> None:
    if not 1 <= args.count <= 10_000:
        args.parser.error("--count takes 1 to 10000")
    config, now = load(), args.clock.wall()
    tz = config.zone
    start = times.read_time(args.start, tz, now, ahead=True) if args.start else now
    agents = [config.agent(args.name)] if args.name else list(config.agents.values())
    found = {agent.name: _schedule(agent, tz, start, args.count) for agent in agents}
    lines = [f"From {when.in_words(start, tz)}.", ""] if args.start else []
    for name, (_, own) in found.items():
        lines += [f"== {name}", *own, ""] if len(found) > 1 else own
    each = [{"name": name, **value} for name, (value, _) in found.items()]
    value = (each[0] if len(each) == 1 else {}) | ({} if args.name else {"agents": each})
    output.print_either(args, value, "\n".join(lines).strip() or "There are no agents yet.")


def _schedule(agent: Agent, tz: tzinfo, start: float, count: int) -> tuple[dict[str, object], list[str]]:
    """An agent's coming slots, for JSON and as lines."""

    def coming(rules: Sequence[Rule]) -> list[float]:
        return list(islice(slots.following(rules, tz, start), count))

    def shown(moments: list[float], indent: str = "") -> list[str]:
        return [
            f"{indent}{datetime.fromtimestamp(slot, tz):%a} {local_time.stamp(slot, tz)}" for slot in moments
        ]

    restarts, jobs = coming(agent.restart_at), {job.name: coming(job.at) for job in agent.jobs}
    lines = shown(restarts) or [f"{agent.name} has no schedule."]
    if jobs:
        lines = ["Restarts:", *(shown(restarts, "  ") or ["  none"])]
    for name, job_slots in jobs.items():
        lines += ["", f'The job "{name}":', *(shown(job_slots, "  ") or ["  none"])]
    value: dict[str, object] = {
        "slots": [local_time.iso(slot, tz) for slot in restarts],
        "jobs": [{"name": name, "slots": [local_time.iso(slot, tz) for slot in jobs[name]]} for name in jobs],
    }
    return value, lines
