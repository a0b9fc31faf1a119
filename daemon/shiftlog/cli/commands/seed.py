"""`seed`."""

import argparse

from shiftlog.catchup.seed import SeedSources, compose
from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.harness import settings
from shiftlog.harness.launcher import Launcher
from shiftlog.history import live, loose_ends
from shiftlog.journal.store import Journal
from shiftlog.notes.reading import cutoff
from shiftlog.text.formatting import size

MORE_HELP = "It needs no daemon, and leaves the notes alone."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")


def run(args: Arguments) -> None:
    config, now = load(), args.clock.wall()
    with Journal(config.home.journal) as journal:
        agent, state = (
            settings.as_running(config, journal, args.name),
            journal.agent(config.agent(args.name).name).state,
        )
        dated = cutoff.place(agent.notes, config.zone, journal.sightings(agent.name), now)
        # A live chat may still be reading its own catch-up, so the preview has another file.
        overflow = config.home.catch_up_file(agent.name).with_name("catch-up-preview.md")
        last = state.arrival if state.chat.seed_owed else None
        launcher = Launcher(config, agent, state.shift + 1)
        events, left = live.unrecorded(config, journal, agent.name, args.clock)
        sources = SeedSources(config, launcher, journal, dated, last, now, overflow)
        seed = compose(sources._replace(live_events=events, live_loose_ends=[*map(loose_ends.as_fact, left)]))
    value = {
        "agent": agent.name,
        "seed": seed.text,
        "bytes": size(seed.text),
        "commits": seed.facts["commits"],
    }
    output.print_either(args, value, seed.text)
