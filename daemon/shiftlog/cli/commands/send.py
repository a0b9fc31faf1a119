"""`send`.

Plain `send` goes straight to the holder, so it works with the daemon down. Only while the agent is changing
chats does it go through the inbox, and wait for the new one.
"""

import argparse
import os
import time
from contextlib import suppress

from shiftlog.cli import arguments, output, sending, start_stop, times
from shiftlog.config.load import load
from shiftlog.config.schema import Config
from shiftlog.control import client
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import delivery, environment
from shiftlog.harness.chat import Chat, live_chat
from shiftlog.history.events import speaker_of
from shiftlog.journal.database import JournalError
from shiftlog.journal.opening import open_for_command
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult, MessageKind
from shiftlog.messages.sender import Speaker
from shiftlog.shift.model import PAUSED, Activity, Phase
from shiftlog.shift.state import State
from shiftlog.system import locks

MORE_HELP = (
    "At a dialog it types nothing, and exits 1. With --queue the message waits until a chat can take it."
)
PROMPT_WAIT = 10.0  # for a chat that is about to come back to its prompt
HANDOVER_WAIT = 45.0  # for the next chat


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")
    arguments.add_text(parser)
    parser.add_argument("--queue", action="store_true", help="put it in the inbox, and return at once")
    parser.add_argument(
        "--expires", metavar="DURATION", help="with --queue: give up after this long, such as 4h"
    )


def run(args: argparse.Namespace) -> None:
    config, text = load(), sending.read_message(args.text)
    name = config.agent(args.name).name
    if args.expires and not args.queue:
        args.parser.error("--expires needs --queue")
    if args.queue:
        _queue(config, name, text, args)
        return
    if not _type_now(config, name, text):
        _send_to_next_chat(config, name, text)
    output.print_either(args, {"agent": name, "delivered": True}, f"Delivered to {name}.")


def _queue(config: Config, name: str, text: str, args: argparse.Namespace) -> None:
    lasts = times.read_duration(args.expires) if args.expires else None
    if lasts == 0:
        raise UsageError("--expires must be longer than zero.")
    with open_for_command(config.home) as journal:
        number = _add(config, journal, name, MessageKind.SEND, text, lasts)
        is_wanted = journal.agent(name).state.orders.wanted
    line = f"Queued for {name}, as message {number}."
    line += sending.tell_daemon(config.home, name, is_wanted=is_wanted)
    output.print_either(args, {"agent": name, "delivered": False, "queued": True, "id": number}, line)


def _add(
    config: Config, journal: Journal, name: str, kind: MessageKind, text: str, lasts: float | None
) -> int:
    sender, now = os.environ.get("SHIFTLOG_AGENT") or config.owner_name, time.time()
    return journal.inbox.add(name, kind, now, sender=sender, text=text, expires_at=lasts and now + lasts)


def _type_now(config: Config, name: str, text: str) -> bool:
    """Returns False, with nothing sent, if the agent is changing chats."""
    if _is_changing_chats(config, name):
        return False
    chat, key = live_chat(config, name), f"send-{os.urandom(6).hex()}"
    try:
        _wait_for_prompt(chat)
        by = Speaker.AGENT if os.environ.get("SHIFTLOG_AGENT") else speaker_of(text)
        logged_as = (by, environment.redactor(config)(text)) if config.agent(name).history else None
        delivery.deliver(
            chat, key, text, may_enter=lambda: not _is_changing_chats(config, name), logged_as=logged_as
        )
    except (OSError, ShiftlogError) as error:
        if _is_in_all_the_same(chat, key, error):
            return True
        if isinstance(error, delivery.NotDeliveredError) and _is_changing_chats(config, name):
            return False
        why = (
            str(error) if isinstance(error, ShiftlogError) else "the chat was lost while it was being typed."
        )
        raise ShiftlogError(f"not delivered: {why} Look with `shiftlog attach {name}`.") from None
    return True


def _is_in_all_the_same(chat: Chat, key: str, error: Exception) -> bool:
    """Whether the chat has the message, though looking at it failed. Raises if it may yet get it."""
    with suppress(OSError):
        status = chat.holder.status()
        if status and delivery.was_entered(status, key) and status.exit is None:
            if not delivery.was_read(status, key):
                raise ShiftlogError(
                    "it was typed, but the chat is not reading its input. It may get it later, so do not "
                    f"send it again. See `shiftlog status {chat.holder.agent}`."
                ) from None
            return not isinstance(error, delivery.NotDeliveredError)
    return False


def _is_changing_chats(config: Config, name: str) -> bool:
    """With no daemon, or no sound journal, the chat that is there is the one to have it."""
    if locks.claimant(config.home.daemon_lock) is not None:
        with suppress(JournalError), Journal(config.home.journal) as journal:
            return journal.agent(name).state.is_changing_chats
    return False


def _wait_for_prompt(chat: Chat) -> None:
    deadline = time.monotonic() + PROMPT_WAIT
    with chat.holder.connect() as connection:
        while time.monotonic() < deadline:
            snapshot = chat.look(connection)
            if snapshot.can_type or snapshot.activity is Activity.BLOCKED or snapshot.status.exit is not None:
                return
            silent_for = time.time() - (snapshot.status.output_at or time.time())
            if snapshot.activity is not Activity.BUSY and silent_for > 3:
                return
            time.sleep(0.05)


def _send_to_next_chat(config: Config, name: str, text: str) -> None:
    """The message expires, so that it is not delivered long after this command was killed."""
    with open_for_command(config.home) as journal:
        number = _add(config, journal, name, MessageKind.SEND_NOW, text, HANDOVER_WAIT + PROMPT_WAIT)
        deadline, why = time.monotonic() + HANDOVER_WAIT, None
        try:
            client.notify(config.home, name)
            while (outcome := journal.inbox.outcome(name, number)) is None:
                state, is_late = journal.agent(name).state, time.monotonic() > deadline
                why = _obstacle(name, state, is_late=is_late)
                if why and not journal.inbox.withdraw(number, state.shift, time.time()) and is_late:
                    break
                time.sleep(0.05)
        except KeyboardInterrupt:
            journal.inbox.withdraw(number, journal.agent(name).state.shift, time.time())
            raise
    if outcome in (None, DeliveryResult.UNCONFIRMED):
        raise ShiftlogError(
            f"it was typed, but {name}'s chat may not have read it. See `shiftlog status {name}`."
        )
    if outcome is not DeliveryResult.DELIVERED:
        raise ShiftlogError(f"not delivered: {why or f'it was {outcome}.'} With --queue it would wait.")


def _obstacle(name: str, state: State, *, is_late: bool) -> str | None:
    """Why there is no use in waiting for the next chat."""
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
