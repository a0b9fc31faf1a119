"""`job list`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.journal import slots as keys
from shiftlog.journal.store import Journal
from shiftlog.report import jobs, layout
from shiftlog.text.formatting import one_line
from shiftlog.times import slots


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("--agent", metavar="NAME", help="default: every agent")


def run(args: Arguments) -> None:
    config, listed, lines = load(), [], []
    with Journal(config.home.journal) as journal:
        for agent in [config.agent(args.agent)] if args.agent else config.agents.values():
            for job in agent.jobs:
                cursor = journal.slots.get(keys.of_job(agent.name, job.name))
                cursor = slots.planned(cursor, job.at, config.zone, args.clock.wall(), afresh=True)
                shown = jobs.as_json(job.name, cursor, journal.jobs.get(agent.name, job.name), config.zone)
                listed.append({"agent": agent.name, **shown, "say": job.say, "notify": job.notify})
                lines += layout.paragraph(jobs.in_words(shown), f"{agent.name}  ")
                lines += layout.paragraph(one_line(job.say, 200), " " * len(agent.name) + "  | ")
    nothing = ["There are no jobs. Add one: shiftlog job add NAME --at 8am --say TEXT"]
    output.print_either(args, {"jobs": listed}, *(lines or nothing))
