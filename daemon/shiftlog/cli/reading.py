"""notes, seed, logs."""

import json
import os
from pathlib import Path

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
