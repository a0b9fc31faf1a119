"""`job add`."""

import argparse

from shiftlog.cli import arguments, output, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.cli.commands.job import editing
from shiftlog.config import jobs
from shiftlog.config.load import load
from shiftlog.errors import UsageError
from shiftlog.times import local_time, slots, when

MORE_HELP = "For something that happens once, use `shiftlog todo --at`."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("job", metavar="NAME")
    parser.add_argument(
        "--at",
        action="append",
        required=True,
        metavar="WHEN",
        help='8am, "weekdays 8:00" or a cron line such as "0 8 * * 1-5"; more than once if you like',
    )
    parser.add_argument("--say", required=True, metavar="TEXT", help='what the chat is told, or "-"')
    parser.add_argument("--notify", action="store_true", help="send you its reply")
    parser.add_argument("--only-if", metavar="COMMAND", help="if this exits 1, the slot passes")
    parser.add_argument("--expires", metavar="DURATION", help="a slot that waits this long is missed")
    parser.add_argument("--agent", metavar="NAME", help="default: the only one")


def run(args: Arguments) -> None:
    args.caller.require_owner("add a job", "To be woken later, use `shiftlog todo --at`.")
    config = load()
    agent = config.agent(args.agent or own_files.only_agent())
    if any(job.name == args.job for job in agent.jobs):
        raise UsageError(f'{agent.name} has a job "{args.job}" already. See `shiftlog job remove`.')
    keys = {"at": args.at if args.at[1:] else args.at[0], "say": arguments.read_text([args.say])}
    keys |= {name: value for name in ("only_if", "expires", "notify") if (value := getattr(args, name))}
    try:
        (job,) = jobs.read([{"name": args.job, **keys}])
    except ValueError as error:
        raise UsageError(f"the job was not added: {error}") from None
    remarks = editing.change(config, agent.name, job.name, keys)
    first = next(slots.following(job.at, config.zone, args.clock.wall()), None)
    line = f'Added the job "{job.name}" for {agent.name}.'
    line += f" It comes first on {when.in_words(first, config.zone)}." if first else ""
    value = {"agent": agent.name, "name": job.name, "next_at": local_time.iso(first, config.zone)}
    output.print_either(args, value, line, *remarks)
