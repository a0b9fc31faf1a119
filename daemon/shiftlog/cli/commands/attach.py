"""`attach`. It goes straight to the holder, so it works with the daemon down."""

import argparse
import os
from functools import partial

from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.model import BEFORE_CHAT, Phase
from shiftlog.system import locks
from shiftlog.terminal.activity import Activity
from shiftlog.terminal.attach import DETACH_KEY, Arrival, attach
from shiftlog.terminal.client import HolderClient
from shiftlog.text.formatting import printable

MORE_HELP = f"{DETACH_KEY} leaves it running and gives your terminal back."
_DAEMON_IS_DOWN = "[shiftlog] The daemon is not running, so nothing will be restarted. Start it: shiftlog run"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--read-only", action="store_true", help="watch, without typing or resizing")


def run(args: Arguments) -> None:
    if not args.read_only:  # its keys would pass for the owner's
        args.caller.require_owner("type at a chat", "Use `shiftlog send`, or --read-only to watch.")
    config = load()
    args.name = config.agent(args.name).name
    holder = HolderClient(config.home, args.name)
    another_is_coming = partial(_another_chat_is_coming, config.home, args.name)
    is_down = locks.claimant(config.home.daemon_lock) is None
    if is_down and not holder.exists():
        raise ShiftlogError(
            f"{args.name} has no chat, and the daemon is not running. Start it with "
            "`shiftlog service install` or `shiftlog run`."
        )
    if not another_is_coming():
        holder.require_chat()
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("attach needs a terminal. From a script, use `shiftlog peek` and `shiftlog send`.")
    manner = ", read-only" if args.read_only else ""
    print(f"[shiftlog] Attaching to {args.name}{manner}. {DETACH_KEY} detaches.", flush=True)
    if is_down:
        print(_DAEMON_IS_DOWN, flush=True)
    arrival = partial(_arrival, config.home, args.name)
    detached, unsent = attach(holder, another_is_coming, arrival, read_only=args.read_only)
    if unsent.strip():
        print(f"[shiftlog] You typed this while no chat could take it:\n{printable(unsent)}")
    print(f"[shiftlog] {f'Detached; {args.name} keeps running.' if detached else 'The chat has ended.'}")
    if locks.claimant(config.home.daemon_lock) is None:  # again, as the chat's screen soon hid it
        print(_DAEMON_IS_DOWN)


def _another_chat_is_coming(home: Home, name: str) -> bool:
    if locks.claimant(home.daemon_lock) is None:
        return False
    with Journal(home.journal) as journal:
        state = journal.agent(name).state
    return state.orders.wanted and state.phase is not Phase.FAILED


def _arrival(home: Home, name: str) -> Arrival:
    with Journal(home.journal) as journal:
        state = journal.agent(name).state
    if state.chat.activity in (Activity.BLOCKED, Activity.LOGGED_OUT):
        return Arrival.ASKING
    is_starting = state.phase in (*BEFORE_CHAT, Phase.STARTING) or state.chat.activity is Activity.UNKNOWN
    return Arrival.STARTING if is_starting else Arrival.READY
