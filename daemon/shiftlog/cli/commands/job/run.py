"""`job run`."""

import argparse

from shiftlog.cli import arguments, output, sending
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.job import editing
from shiftlog.config.load import load
from shiftlog.journal import slots
from shiftlog.journal.opening import open_for_command
from shiftlog.supervisor.timed import jobs

MORE_HELP = "Its `only_if` is not asked, and its timetable stays as it is."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("job", metavar="NAME")
    parser.add_argument("--agent", metavar="NAME", help="default: the one that has it")


def run(args: Arguments) -> None:
    args.caller.require_owner("run a job")
    config, now = load(), args.clock.wall()
    agent, job = editing.find(config, args.job, args.agent)
    with open_for_command(config) as journal, journal.db.transaction():
        number = jobs.give(config, journal, agent.name, job, now, now)
        cursor = journal.slots.get(key := slots.of_job(agent.name, job.name))
        journal.slots.move(key, cursor, cursor._replace(last_slot=now))
        is_wanted = journal.agent(agent.name).state.orders.wanted
    waits = sending.tell_daemon(config.home, agent.name, is_wanted=is_wanted)
    line = f"The job is in {agent.name}'s inbox.{waits} See how it goes: shiftlog job list"
    output.print_either(args, {"agent": agent.name, "name": job.name, "id": number}, line)
