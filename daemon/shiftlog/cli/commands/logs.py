"""`logs`."""

import argparse
import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from shiftlog.cli import arguments
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.system import logs
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", help="one agent")
    parser.add_argument("-n", "--lines", type=int, default=100, metavar="N", help="how many (default: 100)")
    parser.add_argument("-f", "--follow", action="store_true", help="go on printing as more are written")


def run(args: Arguments) -> None:
    if args.name:
        args.name = load().agent(args.name).name
    home, most = Home.find(), max(0, args.lines)
    printed = [] if args.name else _printed_under_launchd(home.launchd_log, most)
    logged = _records(home.log, args.name, most, args.follow) if home.log.exists() or not printed else ()
    for record in chain(printed, logged):
        print(json.dumps(record) if args.json else logs.render(record), flush=True)


def _printed_under_launchd(path: Path, most: int) -> list[dict[str, Any]]:
    """The end of launchd's output file, as a log record. A daemon that fails early writes only there."""
    lines = decode(path.read_bytes()).splitlines() if path.is_file() else []
    if not (lines and most):
        return []
    at = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(path.stat().st_mtime))
    said = printable("\n".join(lines[-most:]))
    return [{"at": at, "level": "error", "event": f"the end of {path}", "exception": said}]


def _records(path: Path, agent: str | None, most: int, follow: bool) -> Iterator[dict[str, Any]]:
    """The newest records, from older files too if need be; and with `follow`, all that come later."""
    if not path.exists():
        raise ShiftlogError("there is no log yet. The daemon writes one: `shiftlog run`.")
    file = path.open("rb")
    try:
        recent = deque(_about(agent, file.readlines()), maxlen=most)
        for number in range(1, logs.OLD_FILES + 1):
            if len(recent) < most and (older := Path(f"{path}.{number}")).exists():
                recent = deque([*_about(agent, older.read_bytes().splitlines()), *recent], maxlen=most)
        yield from recent
        while follow:
            time.sleep(0.2)
            yield from _about(agent, file.readlines())
            with suppress(FileNotFoundError):
                if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    rotated, file = file, path.open("rb")
                    rotated.close()
    finally:
        file.close()


def _about(agent: str | None, lines: list[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        with suppress(ValueError, AttributeError):  # a line cut short by a full disk
            record = json.loads(line)
            if agent in (None, record.get("agent")):
                yield record
