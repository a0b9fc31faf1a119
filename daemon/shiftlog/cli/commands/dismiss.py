"""`dismiss`."""

import argparse

from shiftlog.agenda import questions
from shiftlog.agenda.changes import Editor
from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.incident import TRAITS
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.opening import open_for_command

MORE_HELP = "One that tells of something still wrong cannot be dismissed: it closes when that is mended."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("id", type=arguments.read_id, metavar="ID", help="as `status` gives it")


def run(args: Arguments) -> None:
    config = load()
    with open_for_command(config) as journal:
        incident = next(
            (incident for incident in journal.incidents.all_open() if incident.id == args.id), None
        )
        if incident is None:
            raise ShiftlogError(f"there is no open incident {args.id}. See `shiftlog status`.")
        if incident.kind is IncidentKind.QUESTION:
            args.caller.require_owner("dismiss a question")
        if not TRAITS[incident.kind].dismissible:
            raise ShiftlogError(
                f"incident {args.id} ({incident.kind}) closes by itself when its cause is mended."
            )
        if incident.kind is IncidentKind.QUESTION and incident.agent in config.agents:
            agenda, question = questions.find(config, journal, str(args.id), now := args.clock.wall())
            Editor(agenda, now, config.owner_name).end(question.id, "It was dismissed.")
        journal.incidents.close_one(args.id, "It was dismissed.", args.clock.wall())
    client.notify(config.home, incident.agent)
    output.print_either(args, {"dismissed": args.id}, f"Dismissed incident {args.id} ({incident.kind}).")
