"""notes, seed, schedule, logs."""

import json
import os
import time
from datetime import datetime
from pathlib import Path

from shiftlog import clock
from shiftlog import logs as log_format
from shiftlog.actions import reading
from shiftlog.cli import common
from shiftlog.home import Home
from shiftlog.report import entries
from shiftlog.text import size


def notes(words: list[str]) -> None:
    parser = common.parser("notes", reports=True)
    parser.add_argument("name", nargs="?", default=os.environ.get("SHIFTLOG_AGENT"))
    parser.add_argument("--file", type=Path, metavar="PATH", help="any file, in place of an agent's")
    given = parser.parse_args(words)
    if given.file:
        placed, tz = reading.notes_in(given.file, Home.find())
    elif given.name:
        config = common.config()
        placed, tz = reading.notes_of(config, given.name), config.zone
    else:
        parser.error("name an agent, or give --file")
    if given.json:
        common.print_json(entries.as_json(placed, tz))
    else:
        common.print_lines(entries.as_text(placed, tz))


def seed(words: list[str]) -> None:
    parser = common.parser("seed", "It needs no daemon, and leaves the notes alone.", reports=True)
    parser.add_argument("name")
    given = parser.parse_args(words)
    made = reading.seed(common.config(), given.name)
    if given.json:
        common.print_json(
            {"agent": given.name, "seed": made.text, "bytes": size(made.text), "commits": made.commits}
        )
    else:
        print(made.text)


def schedule(words: list[str]) -> None:
    parser = common.parser("schedule", reports=True)
    parser.add_argument("name")
    parser.add_argument("--from", dest="start", metavar="WHEN", help="an ISO date or time (default: now)")
    parser.add_argument(
        "--count", type=int, default=7, metavar="N", help="how many, up to 10,000 (default: 7)"
    )
    given = parser.parse_args(words)
    if not 1 <= given.count <= 10_000:
        parser.error("--count takes 1 to 10000")
    config, now = common.config(), time.time()
    tz = config.zone
    start = common.moment(given.start, tz, now, ahead=True) if given.start else now
    slots = reading.schedule(config, given.name, start, given.count)
    if given.json:
        common.print_json({"slots": [clock.iso(slot, tz) for slot in slots]})
    else:
        lines = [f"{datetime.fromtimestamp(slot, tz):%a} {clock.stamp(slot, tz)}" for slot in slots]
        common.print_lines(lines or [f"{given.name} has no schedule."])


def logs(words: list[str]) -> None:
    parser = common.parser("logs", reports=True)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("-n", "--lines", type=int, default=100, metavar="N", help="how many (default: 100)")
    parser.add_argument("-f", "--follow", action="store_true", help="go on printing as more are written")
    given = parser.parse_args(words)
    if given.name:
        common.config().agent(given.name)
    for record in reading.log_records(Home.find(), given.name, max(0, given.lines), given.follow):
        print(json.dumps(record) if given.json else log_format.render(record), flush=True)
