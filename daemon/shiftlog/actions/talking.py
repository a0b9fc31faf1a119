"""`attach`, `peek` and `send`. They go straight to the holder, so they work with the daemon down."""

import os
import time

from shiftlog import locks
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import delivery
from shiftlog.harness.chat import Chat, ChatSnapshot
from shiftlog.journal.store import Journal
from shiftlog.shift.model import Activity, Phase
from shiftlog.terminal import attach as terminal
from shiftlog.terminal.client import HolderClient
from shiftlog.text import printable

SEND_LIMIT = 100_000
PROMPT_WAIT = 10.0  # how long `send` waits for a chat that is about to come back to its prompt


def holder(config: Config, name: str) -> HolderClient:
    found = HolderClient(config.home, config.agent(name).name)
    if found.status() is None:
        raise ShiftlogError(f"{name} has no chat just now. See `shiftlog status {name}`.")
    return found


def attach(config: Config, name: str, *, read_only: bool) -> bool:
    """True if the person detached, False if the agent has no more chats."""

    def another_is_coming() -> bool:
        if locks.claimant(config.home.daemon_lock) is None:
            return False
        with Journal(config.home.journal) as journal:
            state = journal.agent(name).state
        return state.wanted and state.phase is not Phase.FAILED

    held = HolderClient(config.home, config.agent(name).name) if another_is_coming() else holder(config, name)
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("attach needs a terminal. From a script, use `shiftlog peek` and `shiftlog send`.")
    print(
        f"[shiftlog] Attaching to {name}{', read-only' * read_only}. {terminal.DETACH_KEY} detaches.",
        flush=True,
    )
    return terminal.attach(held, another_is_coming, read_only=read_only)


def peek(config: Config, name: str) -> ChatSnapshot:
    with holder(config, name).connect() as connection:
        return Chat(config.home, config.agent(name)).look(connection)


def send(config: Config, name: str, message: str) -> None:
    if not printable(message).strip():
        raise UsageError("there is no text to send.")
    if len(message) > SEND_LIMIT:
        raise UsageError(
            f"that is longer than the limit of {SEND_LIMIT:,} characters. Send a file's path instead."
        )
    with holder(config, name).connect() as connection:
        chat = Chat(config.home, config.agent(name))
        deadline = time.monotonic() + PROMPT_WAIT
        while time.monotonic() < deadline:
            snapshot = chat.look(connection)
            if snapshot.can_type or snapshot.activity is Activity.BLOCKED or snapshot.status.exit is not None:
                break
            if (
                snapshot.activity is not Activity.BUSY
                and time.time() - (snapshot.status.output_at or time.time()) > 3
            ):
                break
            time.sleep(0.05)
    try:
        delivery.deliver(chat, f"send-{os.urandom(6).hex()}", message)
    except delivery.NotDeliveredError as error:
        raise ShiftlogError(f"not delivered: {error} Look with `shiftlog attach {name}`.") from None
