"""`answer`."""

import argparse

from shiftlog.agenda import questions
from shiftlog.cli import arguments, output, sending
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.journal.opening import open_for_command
from shiftlog.report import layout

MORE_HELP = "A number picks that choice. The answer waits in the agent's inbox until a chat can take it."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("id", metavar="ID", help="an incident's, as an alert gives it, or a question's")
    arguments.add_text(parser)


def run(args: Arguments) -> None:
    args.caller.require_owner("answer a question", "To tell a colleague, use `shiftlog post --to NAME`.")
    config, answer, now = load(), sending.read_message(args.text), args.clock.wall()
    with open_for_command(config) as journal:
        agenda, question = questions.find(config, journal, args.id, now)
        number = questions.answer(config, journal, question, answer, now)
        is_wanted = journal.agent(name := agenda.agent).state.orders.wanted
    line = f"Your answer is in {name}'s inbox.{sending.tell_daemon(config.home, name, is_wanted=is_wanted)}"
    answered = int(args.id.lstrip("#")) if args.id.lstrip("#").isdecimal() else question.id
    output.print_either(args, {"answered": answered, "agent": name, "id": number}, *layout.paragraph(line))
