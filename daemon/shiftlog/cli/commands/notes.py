"""`notes`."""

import argparse
import gc
import os
import time
from contextlib import suppress
from pathlib import Path

from shiftlog import clock
from shiftlog.catchup import cutoff
from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.harness import settings
from shiftlog.home import Home
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.notes.safekeeping import Safekeeper
from shiftlog.report import entries
from shiftlog.text import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name", nargs="?", default=os.environ.get("SHIFTLOG_AGENT"))
    parser.add_argument(
        "--file", type=Path, metavar="PATH", help="any file or folder of daily files, in place of an agent's"
    )
    parser.add_argument("--restore", action="store_true", help="bring back entries that have vanished")


def run(args: argparse.Namespace) -> None:
    gc.disable()  # a large file makes many objects and no garbage
    if args.restore:
        _restore(args)
        return
    if args.file:
        tz = load().zone if Home.find().config.exists() else clock.zone(None)
        args.file.stat()  # a missing file is an error here, not empty notes
        dated = cutoff.place(args.file, tz, {}, time.time(), every_day=True)
    elif args.name:
        config = load()
        with Journal(config.home.journal) as journal:
            tz, path = config.zone, settings.as_running(config, journal, args.name).notes
            dated = cutoff.place(path, tz, journal.sightings(args.name), time.time(), every_day=True)
    else:
        args.parser.error("name an agent, or give --file")
    if args.json:
        output.print_json(entries.as_json(dated, tz))
    else:
        output.print_lines(entries.as_text(dated, tz))


def _restore(args: argparse.Namespace) -> None:
    if not args.name or args.file:
        args.parser.error("--restore needs an agent's name")
    config = load()
    path = config.agent(args.name).notes
    with suppress(JournalError), Journal(config.home.journal) as journal:
        path = settings.as_running(config, journal, args.name).notes
    restored = Safekeeper(path, config.home.snapshots(args.name, path), config.zone).restore()
    summary = f"Restored {count(restored, 'entry', 'entries')}." if restored else "No entries are missing."
    output.print_either(args, {"restored": restored}, summary)
