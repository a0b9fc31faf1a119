"""`send`.

Plain `send` goes straight to the holder, so it works with the daemon down. Only while the agent is changing
chats does it go through the inbox, and wait for the new one.
"""

import argparse
import os
from contextlib import suppress
from functools import partial

from shiftlog.agenda import of_config
from shiftlog.cli import arguments, output, replies, sending, start_stop, times
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.config.schema import Agent, Config
from shiftlog.control import client
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.harness.chat import live_chat
from shiftlog.journal.database import JournalError
from shiftlog.journal.opening import open_for_command
from shiftlog.journal.store import Journal
from shiftlog.masking.masker import mask
from shiftlog.messages import wording
from shiftlog.messages.deliver import Outgoing, deliver
from shiftlog.messages.message import DeliveryResult, MessageKind
from shiftlog.messages.sender import Sender
from shiftlog.messages.verdict import Verdict
from shiftlog.shift.model import PAUSED, Phase
from shiftlog.shift.state import State
from shiftlog.system import locks
from shiftlog.terminal.activity import Activity
from shiftlog.text.formatting import printable
from shiftlog.times.clock import Clock

MORE_HELP = (
    "At a dialog it types nothing, and exits 1. With --queue the message waits until a chat can take it. "
    "From a chat, it is marked as a colleague's."
)
PATIENCE = 30.0  # for the chat to take it
HANDOVER_WAIT = 45.0  # for the next chat
_EXPIRY_MARGIN = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")
    arguments.add_text(parser)
    parser.add_argument("--queue", action="store_true", help="put it in the inbox, and return at once")
    parser.add_argument(
        "--wait", action="store_true", help="queue it, and print the reply that ends its turn"
    )
    parser.add_argument(
        "--expires", metavar="DURATION", help="with --queue: give up after this long, such as 4h"
    )


def run(args: Arguments) -> None:
    config, text = load(), sending.read_message(args.text)
    agent, sender = config.agent(args.name), args.caller.as_sender(config.owner_name)
    if args.expires and not (args.queue or args.wait):
        args.parser.error("--expires needs --queue")
    if args.wait and args.caller.agent == agent.name:
        raise UsageError("a chat cannot wait for its own reply.")
    if args.wait and locks.claimant(config.home.daemon_lock) is None:
        raise DaemonDownError
    if not args.caller.agent:
        of_config.record_owners_words(config, agent.name, text, args.clock.wall())
    if args.queue or args.wait:
        _queue(config, agent.name, sender, text, args)
        return
    if not _type_now(config, agent, sender, text, args.clock):
        _send_to_next_chat(config, agent.name, sender, text, args.clock)
    output.print_either(args, {"agent": agent.name, "delivered": True}, f"Delivered to {agent.name}.")


def _queue(config: Config, name: str, sender: Sender, text: str, args: Arguments) -> None:
    lasts, now = times.read_duration(args.expires) if args.expires else None, args.clock.wall()
    if lasts == 0:
        raise UsageError("--expires must be longer than zero.")
    with open_for_command(config) as journal:
        number = journal.inbox.add(
            name, MessageKind.SEND, sender, now, text=text, expires_at=lasts and now + lasts
        )
        is_wanted = journal.agent(name).state.orders.wanted
        if args.wait:
            client.notify(config.home, name)
            reply = replies.wait_for(journal, name, number, args.clock)
            value = {"agent": name, "delivered": True, "id": number, "reply": reply}
            output.print_either(args, value, printable(reply or f"{name} ended its turn with no reply."))
            return
    line = f"Queued for {name}, as message {number}."
    line += sending.tell_daemon(config.home, name, is_wanted=is_wanted)
    output.print_either(args, {"agent": name, "delivered": False, "queued": True, "id": number}, line)


def _type_now(config: Config, agent: Agent, sender: Sender, text: str, clock: Clock) -> bool:
    """Type the message into the live chat.

    Returns False, with nothing sent, if the agent is changing chats.
    """
    is_changing_chats = partial(_is_changing_chats, config, agent.name)
    if is_changing_chats():
        return False
    to_keep = mask if agent.history else wording.only_the_tag
    message = Outgoing(
        f"send-{os.urandom(6).hex()}", sender, text, to_keep, may_enter=lambda: not is_changing_chats()
    )
    verdict, why = deliver(live_chat(config, agent.name, clock), message, clock, PATIENCE)
    if verdict is Verdict.UNKNOWN:
        raise _may_have_arrived(agent.name, why)
    if verdict is Verdict.NOT_DELIVERED and not is_changing_chats():
        raise ShiftlogError(f"not delivered: {why} Look with `shiftlog attach {agent.name}`.")
    return verdict is Verdict.DELIVERED


def _is_changing_chats(config: Config, name: str) -> bool:
    """Whether a handover is under way. With no daemon, or no sound journal, the chat that is there stays."""
    if locks.claimant(config.home.daemon_lock) is not None:
        with suppress(JournalError), Journal(config.home.journal) as journal:
            return journal.agent(name).state.is_changing_chats
    return False


def _send_to_next_chat(config: Config, name: str, sender: Sender, text: str, clock: Clock) -> None:
    """Queue the message, and wait for its result. It expires, in case this command is killed."""
    with open_for_command(config) as journal:
        now, deadline, why = clock.wall(), clock.awake() + HANDOVER_WAIT, None
        expires_at = now + HANDOVER_WAIT + _EXPIRY_MARGIN
        number = journal.inbox.add(name, MessageKind.SEND_NOW, sender, now, text=text, expires_at=expires_at)
        try:
            client.notify(config.home, name)
            while (result := journal.inbox.outcome(name, number)) is None:
                state, is_late = journal.agent(name).state, clock.awake() > deadline
                why = _obstacle(name, state, is_late=is_late)
                if why and not journal.inbox.withdraw(number, state.shift, clock.wall()) and is_late:
                    break
                clock.sleep(0.05)
        except KeyboardInterrupt:
            journal.inbox.withdraw(number, journal.agent(name).state.shift, clock.wall())
            raise
    if result in (None, DeliveryResult.UNCONFIRMED):
        raise _may_have_arrived(name, why or "the chat has ended.")
    if result is not DeliveryResult.DELIVERED:
        raise ShiftlogError(f"not delivered: {why or f'it was {result}.'} With --queue it would wait.")


def _may_have_arrived(name: str, why: str) -> ShiftlogError:
    return ShiftlogError(
        f"it was typed, but {why} It may have it, or get it later, so do not send it again before you have "
        f"looked: `shiftlog history {name}`."
    )


def _obstacle(name: str, state: State, *, is_late: bool) -> str | None:
    """The reason not to wait for the next chat, or None if there is none."""
    if not state.orders.wanted:
        return f"{name} is being stopped."
    if state.phase in PAUSED:
        return f"{name}'s new chat could not start. See `shiftlog status {name}`."
    if state.chat.activity is Activity.BLOCKED:
        return f"the chat is asking a question, which only a person may answer: `shiftlog attach {name}`."
    if not is_late:
        return None
    if state.phase is Phase.RUNNING:
        return f"the new chat is not at its prompt (it is {state.chat.activity})."
    return f"{name} is in a handover ({start_stop.describe_step(state) or state.phase})."
