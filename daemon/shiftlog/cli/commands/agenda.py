"""`agenda`."""

import argparse
from contextlib import suppress

from shiftlog.agenda import of_config, questions, wording
from shiftlog.cli import agendas, arguments, output, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.journal.database import JournalError
from shiftlog.journal.opening import open_for_command
from shiftlog.system import locks

MORE_HELP = 'Lines after "|" are the owner\'s own words, and those after ">" an agent\'s. It needs no daemon.'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_name(parser, "default: the agent whose chat this is, or else every agent")
    parser.add_argument("--ended", action="store_true", help="also what no longer holds")


def run(args: Arguments) -> None:
    named, now = arguments.named_agent(args), args.clock.wall()
    if not args.caller.agent:
        _do_the_daemons_part(now)
    if named or args.caller.agent:
        agenda = agendas.chosen(named)
        items, tz = agenda.items(now), agenda.zone
    else:
        config = own_files.config()
        items, tz = of_config.every_item(config, now), config.zone
    items = wording.in_order([item for item in items if item.is_open or args.ended])
    lines = []
    for agent in sorted({item.agent or "" for item in items}):
        lines += [] if named or args.caller.agent else [f"== {agent or 'All agents'}"]
        lines += [f"{wording.describe(item, tz, now)}\n" for item in items if (item.agent or "") == agent]
    text = "\n".join(lines).strip() or "Nothing is open."
    output.print_either(args, {"items": [item.as_json(tz) for item in items]}, text)


def _do_the_daemons_part(now: float) -> None:
    """With no daemon, a question that is so far only an incident would be missing."""
    config = own_files.config()
    if config.home.journal.exists() and locks.claimant(config.home.daemon_lock) is None:
        with suppress(JournalError), open_for_command(config) as journal:
            for name in config.agents:
                questions.adopt(of_config.of(config, name), journal, now)
