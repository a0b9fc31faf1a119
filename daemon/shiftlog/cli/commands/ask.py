"""`ask`. The question is a post to the owner, so it works from a sandbox."""

import argparse

from shiftlog.board import posts
from shiftlog.board.posts import Purpose, addressed
from shiftlog.cli import arguments, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.errors import UsageError
from shiftlog.notes.writing import writer
from shiftlog.text.formatting import printable

MORE_HELP = "The answer comes later, as a message, also to a later chat."
parse = arguments.parse_with_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_text(parser)
    arguments.add_own_agent(parser)


def run(args: Arguments) -> None:
    args.caller.require_self(args.agent, "ask only in its own name")
    asker, question = (
        own_files.notes_of(args.agent).agent,
        printable(arguments.read_text_to_keep(args.text)).strip(),
    )
    if not question:
        raise UsageError("there is no question. Give it after `shiftlog ask`.")
    posts.check_length(question)
    owner, (path, zone) = own_files.people().owner, own_files.board()
    writer.add_entry(path, asker, addressed(question, owner, Purpose.QUESTION), args.clock.wall(), zone)
    print(f"Asked {owner}. The answer will come as a message. Get on with something else meanwhile.")
