"""`job remove`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.job import editing
from shiftlog.config.load import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("job", metavar="NAME")
    parser.add_argument("--agent", metavar="NAME", help="default: the one that has it")


def run(args: Arguments) -> None:
    args.caller.require_owner("remove a job")
    config = load()
    agent, job = editing.find(config, args.job, args.agent)
    remarks = editing.change(config, agent.name, job.name, None)
    line = f'Removed the job "{job.name}" of {agent.name}.'
    output.print_either(args, {"agent": agent.name, "removed": job.name}, line, *remarks)
