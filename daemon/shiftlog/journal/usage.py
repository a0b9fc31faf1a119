"""Tokens, by agent, model and quarter of an hour. That is fine enough to tell days apart in any zone."""

from collections.abc import Iterable
from typing import Protocol

from shiftlog.journal.database import Database

PERIOD = 900


class Tokens(Protocol):
    @property
    def model(self) -> str: ...
    @property
    def input(self) -> int: ...
    @property
    def cache_read(self) -> int: ...
    @property
    def cache_write(self) -> int: ...
    @property
    def output(self) -> int: ...


class UsageLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, agent: str, requests: Iterable[tuple[float, Tokens]]) -> None:
        rows = [
            (
                agent,
                at // PERIOD * PERIOD,
                used.model,
                used.input,
                used.cache_read,
                used.cache_write,
                used.output,
            )
            for at, used in requests
        ]
        if rows:
            self._db.write_many(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
                " input = input + excluded.input, cache_read = cache_read + excluded.cache_read,"
                " cache_write = cache_write + excluded.cache_write, output = output + excluded.output",
                rows,
            )
