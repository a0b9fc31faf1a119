"""`answer`."""

import argparse

from shiftlog import bundled
from shiftlog.cli import arguments, output, sending
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.opening import open_for_command
from shiftlog.messages.message import MessageKind
from shiftlog.report import layout
from shiftlog.text.quoting import quote

MORE_HELP = "The answer waits in the agent's inbox until a chat can take it."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("id", type=arguments.read_id, metavar="ID", help="as the alert or `status` gives it")
    arguments.add_text(parser)


def run(args: Arguments) -> None:
    args.caller.require_owner("answer a question", "To tell a colleague, use `shiftlog post --to NAME`.")
    config, answer, now = load(), sending.read_message(args.text), args.clock.wall()
    with open_for_command(config) as journal, journal.db.transaction():
        question = next((item for item in journal.incidents.all_open() if item.id == args.id), None)
        if question is None:
            raise ShiftlogError(
                f"there is no open question {args.id}. See `shiftlog status`; or to add to an answer, use "
                "`shiftlog send --queue`."
            )
        if question.kind is not IncidentKind.QUESTION or question.agent is None:
            raise ShiftlogError(f"incident {args.id} ({question.kind}) is not a question.")
        name = config.agent(question.agent).name
        asked_at = layout.minute(question.since, config.zone)
        text = bundled.message("answer", asked_at=asked_at, question=quote(question.text), answer=answer)
        sender = args.caller.as_sender(config.owner_name)
        number = journal.inbox.add(name, MessageKind.ANSWER, sender, now, text=text)
        journal.incidents.close_one(args.id, None, now)
        is_wanted = journal.agent(name).state.orders.wanted
    line = f"Your answer is in {name}'s inbox.{sending.tell_daemon(config.home, name, is_wanted=is_wanted)}"
    output.print_either(args, {"answered": args.id, "agent": name, "id": number}, *layout.paragraph(line))
