"""notes, board, seed, schedule, logs."""

import gc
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
from shiftlog.text import count, printable, size


def notes(words: list[str]) -> None:
    parser = common.parser("notes", reports=True)
    parser.add_argument("name", nargs="?", default=os.environ.get("SHIFTLOG_AGENT"))
    parser.add_argument("--file", type=Path, metavar="PATH", help="any file, in place of an agent's")
    parser.add_argument("--restore", action="store_true", help="bring back entries that have vanished")
    given = parser.parse_args(words)
    gc.disable()  # a large file makes many objects and no garbage
    if given.restore:
        if not given.name or given.file:
            parser.error("--restore needs an agent's name")
        restored = reading.restore(common.config(), given.name)
        said = f"Restored {count(restored, 'entry', 'entries')}." if restored else "No entries are missing."
        common.emit(given, {"restored": restored}, said)
        return
    if given.file:
        dated, tz = reading.notes_in(given.file, Home.find())
    elif given.name:
        config = common.config()
        dated, tz = reading.notes_of(config, given.name), config.zone
    else:
        parser.error("name an agent, or give --file")
    if given.json:
        common.print_json(entries.as_json(dated, tz))
    else:
        common.print_lines(entries.as_text(dated, tz))


def board(words: list[str]) -> None:
    parser = common.parser("board", reports=True)
    parser.add_argument(
        "--since", metavar="WHEN", help="a date, a time or a duration (default: the last 20 posts)"
    )
    parser.add_argument("--to", metavar="NAME", help="only posts for NAME, and for everyone")
    given = parser.parse_args(words)
    from shiftlog.actions import writing
    from shiftlog.catchup import board as posts

    path, tz = writing.board()
    since = common.moment(given.since, tz, time.time(), ahead=False) if given.since else 0.0
    found = [
        post
        for post in posts.read(path, tz)
        if post.at >= since and (not given.to or post.to in (None, given.to))
    ]
    if given.json:
        listed = [
            {"at": clock.iso(post.at, tz), "author": post.author, "to": post.to, "text": post.text}
            for post in found
        ]
        common.print_json({"posts": listed})
        return
    shown = found if given.since else found[-20:]
    older = len(found) - len(shown)
    lines = [f"({count(older, 'older post')}; see --since)", ""] if older else []
    for post in shown:
        lines += [
            printable(posts.heading(post, tz)),
            *(f"  {line}" for line in printable(post.text).split("\n")),
            "",
        ]
    common.print_lines(lines[:-1] or ["No posts."])


def seed(words: list[str]) -> None:
    parser = common.parser("seed", "It needs no daemon, and leaves the notes alone.", reports=True)
    parser.add_argument("name")
    given = parser.parse_args(words)
    made = reading.seed(common.config(), given.name)
    value = {
        "agent": given.name,
        "seed": made.text,
        "bytes": size(made.text),
        "commits": made.facts["commits"],
    }
    common.emit(given, value, made.text)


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
