"""`attach`, `peek` and `send`. They go straight to the holder, so they work with the daemon down."""

import os
import time

from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import delivery
from shiftlog.harness.chat import Chat, Sight
from shiftlog.shift.model import Activity
from shiftlog.terminal.client import Holding
from shiftlog.text import printable

SEND_LIMIT = 100_000
PROMPT_WAIT = 10.0  # how long `send` waits for a chat that is about to come back to its prompt


def holding(config: Config, name: str) -> Holding:
    found = Holding(config.home, config.agent(name).name)
    if found.status() is None:
        raise ShiftlogError(f"{name} has no chat just now. See `shiftlog status {name}`.")
    return found


def peek(config: Config, name: str) -> Sight:
    with holding(config, name).connect() as connection:
        return Chat(config.home, config.agent(name)).look(connection)


def send(config: Config, name: str, message: str) -> None:
    if not printable(message).strip():
        raise UsageError("there is no text to send.")
    if len(message) > SEND_LIMIT:
        raise UsageError(
            f"that is longer than the limit of {SEND_LIMIT:,} characters. Send a file's path instead."
        )
    with holding(config, name).connect() as connection:
        chat = Chat(config.home, config.agent(name))
        deadline = time.monotonic() + PROMPT_WAIT
        while time.monotonic() < deadline:
            sight = chat.look(connection)
            if sight.can_type or sight.activity is Activity.BLOCKED or sight.status.exit is not None:
                break
            if sight.activity is Activity.UNKNOWN and sight.status.end and sight.turn_begun:
                break
            time.sleep(0.05)
    try:
        delivery.deliver(chat, f"send-{os.urandom(6).hex()}", message)
    except delivery.NotDeliveredError as error:
        raise ShiftlogError(f"not delivered: {error} Look with `shiftlog attach {name}`.") from None
