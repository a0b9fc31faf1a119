"""`ask`. The question goes on the agenda and on the board, so it works from a sandbox."""

import argparse
from collections.abc import Sequence

from shiftlog.agenda.changes import Editor, NewItem
from shiftlog.agenda.items import Kind
from shiftlog.board.posts import Purpose, addressed
from shiftlog.cli import agendas, arguments, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.notes.writing import writer

MORE_HELP = "The answer comes later, as a message, also to a later chat."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    arguments.add_text(parser)
    arguments.add_own_agent(parser)
    parser.add_argument("--choice", action="append", default=[], metavar="TEXT", help="one for each choice")
    agendas.add_replaces(parser)


def run(args: Arguments) -> None:
    ask(args, arguments.read_text_to_keep(args.text), args.choice, args.replaces)


def ask(args: Arguments, text: str, choices: Sequence[str] = (), replaces: str | None = None) -> None:
    args.caller.require_self(args.agent, "ask only in its own name")
    now, owner, (path, zone) = args.clock.wall(), own_files.people().owner, own_files.board()
    agenda = agendas.chosen(args.agent, replaces, now)
    item = Editor(agenda, now, None).add(NewItem(Kind.QUESTION, text, choices=choices, replaces=replaces))
    if item.since >= now - 0.002:  # or it was open already
        post = addressed(f"{item.text}\n(question {item.id})", owner, Purpose.QUESTION)
        writer.add_entry(path, agenda.agent, post, now, zone)
    advice = f"Asked {owner}. The answer will come as a message. Get on with something else meanwhile."
    agendas.report(args, agenda, item, advice)
