"""`withdraw`."""

import argparse

from shiftlog.cli import arguments, output
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.journal.opening import open_for_command
from shiftlog.journal.store import Journal
from shiftlog.text.formatting import count

MORE_HELP = "`shiftlog status NAME` lists the messages, with their ids."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")
    parser.add_argument("ids", nargs="*", type=arguments.read_id, metavar="ID")
    parser.add_argument(
        "--all",
        action="store_true",
        help="every message that you queued; jobs, posts and others' messages stay",
    )


def run(args: Arguments) -> None:
    if bool(args.ids) == args.all:
        args.parser.error("give the ids of messages, or --all, but not both")
    config = load()
    name = config.agent(args.name).name
    with open_for_command(config) as journal, journal.db.transaction():
        shift = journal.agent(name).state.shift
        waiting = {
            message.id or 0: message.sender
            for message in journal.inbox.messages(name, shift)
            if not message.kind.is_own and not message.handed_over
        }
        own = [number for number, sender in waiting.items() if args.caller.sent(sender)]
        numbers = list(dict.fromkeys(args.ids)) or own
        for number in numbers:
            if number not in waiting:
                raise ShiftlogError(f"{_why_not(journal, name, shift, number)} Nothing was withdrawn.")
            if number not in own:
                args.caller.require_owner("withdraw another's message", "Nothing was withdrawn.")
            journal.inbox.withdraw(number, shift, args.clock.wall())
    client.notify(config.home, name)
    line = f"Withdrew {count(len(numbers), 'message')}." if numbers else "No message of yours is waiting."
    output.print_either(args, {"agent": name, "withdrawn": numbers}, line)


def _why_not(journal: Journal, name: str, shift: int, number: int) -> str:
    if outcome := journal.inbox.outcome(name, number):
        return f"message {number} has left the inbox: {outcome}."
    if any(message.id == number and message.kind.is_own for message in journal.inbox.messages(name, shift)):
        return f"message {number} is shiftlog's own."
    return f"message {number} has just been typed."
