"""`answer`."""

import argparse

from shiftlog.agenda import questions
from shiftlog.cli import arguments, output, sending
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.control import decisions
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.opening import open_for_command
from shiftlog.report import layout

MORE_HELP = "A number picks that choice. The answer waits in the agent's inbox until a chat can take it."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("id", metavar="ID", help="an incident's, as an alert gives it, or a question's")
    parser.add_argument(
        "text", nargs="*", help='the answer, or the reason for --deny; "-" for standard input'
    )
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--allow", action="store_true", help="approve a chat's request, this once")
    either.add_argument("--deny", action="store_true", help="refuse it")


def run(args: Arguments) -> None:
    args.caller.require_owner(
        "answer a question or a request", "To tell a colleague, use `shiftlog post --to NAME`."
    )
    config, now, is_allowed = load(), args.clock.wall(), args.allow or (False if args.deny else None)
    answer = sending.read_message(args.text) if args.text or is_allowed is None else ""
    with open_for_command(config) as journal:
        incident = next(
            (one for one in journal.incidents.all_open() if str(one.id) == args.id.lstrip("#")), None
        )
        if incident and incident.kind is IncidentKind.BLOCKED:
            how = decisions.decide(config, incident, args.clock, is_allowed=is_allowed, text=answer)
            value = {"answered": incident.id, "agent": incident.agent, "id": None, "decision": how}
            output.print_either(args, value, f"{incident.agent}'s request was {how}.")
            return
        if is_allowed is not None:
            raise ShiftlogError(
                f"no request {args.id} is waiting, so nothing was decided. See `shiftlog status`."
            )
        agenda, question = questions.find(config, journal, args.id, now)
        number = questions.answer(config, journal, question, answer, now)
        is_wanted = journal.agent(name := agenda.agent).state.orders.wanted
    line = f"Your answer is in {name}'s inbox.{sending.tell_daemon(config.home, name, is_wanted=is_wanted)}"
    answered = int(args.id.lstrip("#")) if args.id.lstrip("#").isdecimal() else question.id
    output.print_either(args, {"answered": answered, "agent": name, "id": number}, *layout.paragraph(line))
