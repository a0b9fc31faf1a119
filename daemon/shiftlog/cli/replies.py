"""Waiting for the reply to a queued message."""

import sys

from shiftlog.errors import ShiftlogError
from shiftlog.journal.store import Journal
from shiftlog.messages.message import DeliveryResult, TurnResult
from shiftlog.terminal.activity import Activity
from shiftlog.times.clock import Clock


def wait_for(journal: Journal, name: str, number: int, clock: Clock) -> str | None:
    """The reply that ends a message's turn. Whatever holds it up is told once, on standard error."""
    told = set[str]()
    while True:
        outcome, (turn, reply) = journal.inbox.outcome(name, number), journal.inbox.turn(number)
        if turn is TurnResult.DONE:
            return reply
        if turn is TurnResult.CUT_OFF:
            raise ShiftlogError(f"it was delivered, but its turn was cut off. See `shiftlog history {name}`.")
        if outcome not in (None, DeliveryResult.DELIVERED):
            raise ShiftlogError(
                f"there is no reply, as the message is {outcome}. See `shiftlog status {name}`."
            )
        state = journal.agent(name).state
        if not state.orders.wanted and journal.inbox.withdraw(number, state.shift, clock.wall()):
            raise ShiftlogError(f"not delivered: {name} is stopped. With --queue alone it would wait.")
        reasons = {
            "its turn was refused, and will be tried again": turn is TurnResult.REFUSED,
            f"the chat is waiting for a person. See `shiftlog status {name}`": state.chat.activity
            is Activity.BLOCKED,
        }
        for reason in (reason for reason, holds in reasons.items() if holds and reason not in told):
            told.add(reason)
            print(f"shiftlog: still waiting: {reason}.", file=sys.stderr)
        clock.sleep(0.05)
