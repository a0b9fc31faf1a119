"""`notes`."""

import argparse
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from shiftlog.cli import arguments, output, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.harness import settings
from shiftlog.home import Home
from shiftlog.journal.database import JournalError
from shiftlog.journal.store import Journal
from shiftlog.notes import days
from shiftlog.notes.reading import cutoff
from shiftlog.notes.safekeeping.safekeeper import Safekeeper
from shiftlog.report import entries, written
from shiftlog.text.formatting import count
from shiftlog.times import local_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_name(parser)
    parser.add_argument(
        "--file", type=Path, metavar="PATH", help="any file or folder of daily files, in place of an agent's"
    )
    times.add_period(parser)
    parser.add_argument("--full", action="store_true", help="show each entry whole")
    parser.add_argument(
        "--archive", action="store_true", help="show archived entries too, as --since and --until do"
    )
    parser.add_argument("--restore", action="store_true", help="bring back entries that have vanished")


def run(args: Arguments) -> None:
    args.name, now = arguments.named_agent(args) or args.caller.agent, args.clock.wall()
    if args.restore:
        _restore(args)
        return
    if args.file:
        tz = load().zone if Home.find().config.exists() else local_time.zone(None)
        args.file.stat()  # a missing file is an error here, not empty notes
        if args.file.is_dir() and not days.listed(args.file):
            raise ShiftlogError(
                f"{args.file} is not a plain file, and holds no files that are named for a day."
            )
        path = args.file
        dated = cutoff.place(path, tz, {}, now, every_day=True)
    elif args.name:
        config = load()
        tz, (path, sightings) = config.zone, _from_journal(config, args.name)
        dated = cutoff.place(path, tz, sightings, now, every_day=True)
    else:
        args.parser.error("name an agent, or give --file")
    period = times.read_period(args, tz)
    pages = dated.pages
    if args.archive or period.is_given:
        pages = [*written.archived_pages(path, tz, period.since, now), *pages]
    shown = [
        (page, entry)
        for page in pages
        for entry in page.notes.entries
        if not period.is_given or (written.is_from(entry, period.since) and entry.at < period.until)
    ]
    if args.json:
        output.print_json(entries.as_json(dated, shown, tz))
    else:
        output.print_lines([*period.heading, *entries.as_text(dated, shown, tz, in_full=args.full)])


def _from_journal(config: Config, name: str) -> tuple[Path, Mapping[str, float]]:
    """The notes that the agent's chat writes to, and when each entry was first seen."""
    with Journal(config.home.journal) as journal:
        agent = settings.as_running(config, journal, name)
        return agent.notes, journal.sightings(agent.name)


def _restore(args: Arguments) -> None:
    if not args.name or args.file:
        args.parser.error("--restore needs an agent's name")
    args.caller.require_self(args.name, "restore only its own notes")
    config = load()
    path = config.agent(args.name).notes
    with suppress(JournalError):
        path, _ = _from_journal(config, args.name)
    restored = Safekeeper(
        path, config.home.snapshots(config.agent(args.name).name, path), config.zone, args.clock
    ).restore()
    summary = f"Restored {count(restored, 'entry', 'entries')}." if restored else "No entries are missing."
    output.print_either(args, {"restored": restored}, summary)
