"""Tokens, by agent, model and quarter of an hour. That is fine enough to tell days apart in any zone."""

from collections.abc import Iterable
from typing import NamedTuple

from shiftlog.journal.database import Database

PERIOD = 900
OF_A_COPY = " copy"  # ends the name of a conversation that was asked for its notes
KINDS = ("input", "cache_read", "cache_write", "output")
# A harness gives one figure for a whole conversation. It is shared out in the usual ratio of list prices.
_WEIGHT = "(input + 0.1 * cache_read + 1.25 * cache_write + 5.0 * output)"


class Spent(NamedTuple):
    at: float
    model: str
    conversation: str
    for_handover: bool
    input: int  # without the cache
    cache_read: int
    cache_write: int
    output: int
    cost: float | None = None  # the harness's own figure


class ConversationCost(NamedTuple):
    """What a harness says that one model has cost so far, and for which tokens."""

    conversation: str
    model: str
    input: int
    cache_read: int
    cache_write: int
    output: int
    dollars: float


class UsageLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, agent: str, requests: Iterable[Spent]) -> None:
        if rows := [(agent, spent.at // PERIOD * PERIOD, *spent[1:]) for spent in requests]:
            added = ", ".join(f"{column} = {column} + excluded.{column}" for column in (*KINDS, "cost"))
            self._db.write_many(
                f"INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET {added}",
                rows,
            )

    def set_cost(self, agent: str, cost: ConversationCost) -> None:
        self._db.write(
            f"UPDATE usage SET cost = ? * {_WEIGHT} / (SELECT {_WEIGHT} FROM"
            " (SELECT ? AS input, ? AS cache_read, ? AS cache_write, ? AS output))"
            " WHERE agent = ? AND conversation = ? AND model = ? AND cost IS NULL",
            *(cost.dollars, cost.input, cost.cache_read, cost.cache_write, cost.output),
            *(agent, cost.conversation, cost.model),
        )

    def since(self, start: float, agent: str | None = None) -> list[tuple[str, Spent]]:
        """Each agent's usage by quarter of an hour, from the one that `start` falls in."""
        rows = self._db.read(
            f"SELECT agent, {', '.join(Spent._fields)} FROM usage"
            " WHERE at > ? AND agent = coalesce(?, agent)",
            *(start - PERIOD, agent),
        )
        return [(name, Spent(*fields)) for name, *fields in rows]

    def of_conversation(self, agent: str, conversation: str) -> list[Spent]:
        rows = self._db.read(
            f"SELECT {', '.join(Spent._fields)} FROM usage WHERE agent = ? AND conversation IN (?, ?)",
            *(agent, conversation, conversation + OF_A_COPY),
        )
        return [Spent(*row) for row in rows]

    def totals(self, start: float) -> dict[str, int]:
        """Each agent's tokens of every kind."""
        return dict(
            self._db.read(
                f"SELECT agent, sum({' + '.join(KINDS)}) FROM usage WHERE at > ? GROUP BY +agent",
                start - PERIOD,
            )
        )
