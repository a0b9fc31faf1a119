"""`send`. It goes straight to the holder, so it works with the daemon down."""

import argparse
import os
import time

from shiftlog.cli import arguments, output
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import delivery
from shiftlog.harness.chat import Chat
from shiftlog.shift.model import Activity
from shiftlog.text import printable

MORE_HELP = "At a dialog it types nothing, and exits 1."
SEND_LIMIT = 100_000
PROMPT_WAIT = 10.0  # how long `send` waits for a chat that is about to come back to its prompt


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_json(parser)
    parser.add_argument("name")
    arguments.add_text(parser)


def run(args: argparse.Namespace) -> None:
    config, message = load(), arguments.read_text(args.text)
    if not printable(message).strip():
        raise UsageError("there is no text to send.")
    if len(message) > SEND_LIMIT:
        raise UsageError(
            f"that is longer than the limit of {SEND_LIMIT:,} characters. Send a file's path instead."
        )
    chat = Chat(config.home, config.agent(args.name))
    chat.holder.require_chat()
    _wait_for_prompt(chat)
    try:
        delivery.deliver(chat, f"send-{os.urandom(6).hex()}", message)
    except delivery.NotDeliveredError as error:
        raise ShiftlogError(f"not delivered: {error} Look with `shiftlog attach {args.name}`.") from None
    output.print_either(args, {"agent": args.name, "delivered": True}, f"Delivered to {args.name}.")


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
