"""What the agenda's commands have in common: whose agenda it is, who acts, and where quotes are found."""

import argparse
from contextlib import suppress
from functools import partial

from shiftlog.agenda import of_config, proof, wording
from shiftlog.agenda.agenda import Agenda
from shiftlog.agenda.changes import Editor
from shiftlog.agenda.items import Item
from shiftlog.agenda.proof import Proof
from shiftlog.cli import output, own_files
from shiftlog.cli.arguments import Arguments
from shiftlog.control import client
from shiftlog.errors import ShiftlogError
from shiftlog.history import live
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.messages import caller, owners_words
from shiftlog.system import locks
from shiftlog.times.clock import Clock

RECORDING_WAIT = 3.0  # for the daemon to record what the owner has just typed


def add_replaces(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--replaces", metavar="ID", help="an open item that this one takes the place of")


def chosen(named: str | None, item: str | None = None, now: float = 0.0) -> Agenda:
    """The agenda of the chat, or of the agent named; or else the one that has `item`, or the only one."""
    caller.current().require_self(named, "see and change only its own agenda")
    if not (named or caller.current().agent):
        if item:
            return of_config.with_item(own_files.config(), item, now)[0]
        named = own_files.only_agent()
    return Agenda(Home.find(), *own_files.notes_of(named))


def editor(agenda: Agenda, args: Arguments) -> Editor:
    owner = None if args.caller.agent else own_files.people().owner
    return Editor(agenda, args.clock.wall(), owner, partial(_find_quote, agenda, args.clock))


def report(args: Arguments, agenda: Agenda, item: Item, advice: str = "") -> None:
    """Tell the daemon, if it can be reached, and print the item."""
    with suppress(OSError, ShiftlogError):
        client.notify(agenda.home, None)
    lines = [wording.describe(item, agenda.zone, args.clock.wall()), *filter(None, [advice])]
    output.print_either(args, item.as_json(agenda.zone), *lines)


def _find_quote(agenda: Agenda, clock: Clock, quote: str, stale_at: float) -> Proof | None:
    """The proof of a quote. What was typed a moment ago may be only in the chat's transcript so far.

    The owner may have used the same words before, so one from no later than `stale_at` is waited on too.
    """
    path, deadline = agenda.home.owners_words(agenda.agent), clock.awake() + RECORDING_WAIT
    with suppress(OSError, ShiftlogError):  # a sandbox may reach none of this
        if locks.claimant(agenda.home.daemon_lock) is None:
            deadline = 0.0
            with Journal(agenda.home.journal) as journal:
                for event in live.unrecorded(own_files.config(), journal, agenda.agent, clock)[0]:
                    if event.is_typed_by_owner:
                        owners_words.add(path, event.text, event.at)
    while True:
        found = proof.find(quote, owners_words.read(path))
        if (found and found.at > stale_at) or clock.awake() >= deadline:
            return found
        clock.sleep(0.1)
