"""`remove`."""

import argparse
from contextlib import suppress

from shiftlog.cli import arguments, output, start_stop
from shiftlog.cli.arguments import Arguments
from shiftlog.config import edit
from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import DaemonDownError
from shiftlog.journal.opening import open_for_command
from shiftlog.messages.message import DeliveryResult
from shiftlog.system import files, locks
from shiftlog.text.formatting import count

MORE_HELP = "Its chat hands over first. Its notes, history and audit stay, and come back if you add it again."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")


def run(args: Arguments) -> None:
    config = load()
    home, agent = config.home, config.agent(args.name)
    edit.with_agent_renamed(
        home.config.read_bytes(), agent.name, None
    )  # if it cannot, say so before the stop
    with open_for_command(config) as journal:
        start_stop.stop_for_a_change(config, agent.name, quiet=args.json)
        with locks.on_folder(home.root):
            files.write(home.config, edit.with_agent_renamed(home.config.read_bytes(), agent.name, None))
        waiting = journal.inbox.messages(agent.name, 0)
        for message in waiting:
            journal.inbox.end(message.id or 0, DeliveryResult.WITHDRAWN, args.clock.wall())
    with suppress(DaemonDownError):
        client.reload(home)
    lines = [f"Removed {agent.name} from {home.config}", f"Its notes stay in {agent.notes}"]
    lines += [f"Its inbox had {count(len(waiting), 'message')}, now withdrawn."] if waiting else []
    output.print_either(
        args, {"removed": agent.name, "notes": str(agent.notes), "withdrawn": len(waiting)}, *lines
    )
