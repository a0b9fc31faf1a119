"""`attach`. It goes straight to the holder, so it works with the daemon down."""

import argparse
import os
from functools import partial

from shiftlog import locks
from shiftlog.config.load import load
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.model import Phase
from shiftlog.terminal.attach import DETACH_KEY, attach
from shiftlog.terminal.client import HolderClient

MORE_HELP = f"{DETACH_KEY} leaves it running and gives your terminal back."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--read-only", action="store_true", help="watch, without typing or resizing")


def run(args: argparse.Namespace) -> None:
    config = load()
    holder = HolderClient(config.home, config.agent(args.name).name)
    another_is_coming = partial(_another_chat_is_coming, config.home, args.name)
    if not another_is_coming():
        holder.require_chat()
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("attach needs a terminal. From a script, use `shiftlog peek` and `shiftlog send`.")
    manner = ", read-only" if args.read_only else ""
    print(f"[shiftlog] Attaching to {args.name}{manner}. {DETACH_KEY} detaches.", flush=True)
    detached = attach(holder, another_is_coming, read_only=args.read_only)
    print(f"[shiftlog] {f'Detached; {args.name} keeps running.' if detached else 'The chat has ended.'}")


def _another_chat_is_coming(home: Home, name: str) -> bool:
    if locks.claimant(home.daemon_lock) is None:
        return False
    with Journal(home.journal) as journal:
        state = journal.agent(name).state
    return state.orders.wanted and state.phase is not Phase.FAILED
