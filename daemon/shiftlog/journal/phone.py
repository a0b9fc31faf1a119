"""The phone's records: how far it has listened, which messages it has taken, and what it has to send."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from shiftlog.journal.database import Database
from shiftlog.messages.message import FROM_PHONE

_FROM_PHONE = f"topic = '{FROM_PHONE}' AND kind IN ('send', 'answer')"


class Listening(NamedTuple):
    pairing: str
    cursor: str
    heard_at: float  # when the service last answered
    since: float  # what was written before this is not heard


class Taken(NamedTuple):
    begun_at: float
    is_done: bool


class CardRow(NamedTuple):
    """One message to the phone."""

    token: str  # random. Its buttons hold this
    key: str  # what it tells of. The parts of a long text have the same
    agent: str | None
    card: str
    ref: str | None  # the service's id for it, once it has been sent
    ending: str | None  # how its question or request ended


class Awaited(NamedTuple):
    """A message from the phone, whose reply the owner has not had yet."""

    id: int
    agent: str
    kind: str
    key: str
    excerpt: str


class PhoneRecords:
    def __init__(self, db: Database) -> None:
        self._db = db

    def listening(self) -> Listening | None:
        rows = self._db.read("SELECT * FROM phone_line")
        return Listening(*rows[0]) if rows else None

    def start(self, listening: Listening) -> None:
        """Begin with a new pairing. What was never sent still waits; the old chat's ids mean nothing now."""
        with self._db.transaction():
            self._db.write("DELETE FROM phone_line")
            self._db.write("DELETE FROM phone_cards WHERE ref IS NOT NULL")
            self._db.write("INSERT INTO phone_line VALUES (?, ?, ?, ?)", *listening)

    def heard(self, cursor: str, at: float) -> None:
        self._db.write("UPDATE phone_line SET cursor = ?, heard_at = ?", cursor, at)

    def forget(self) -> None:
        with self._db.transaction():
            for table in ("phone_line", "phone_taken", "phone_cards"):
                self._db.write(f"DELETE FROM {table}")
            self._db.write(f"UPDATE inbox SET topic = '' WHERE {_FROM_PHONE}")

    # What comes in

    def taken(self, message: str) -> Taken | None:
        rows = self._db.read("SELECT begun_at, is_done FROM phone_taken WHERE id = ?", message)
        return Taken(rows[0][0], bool(rows[0][1])) if rows else None

    def take(self, message: str, at: float, *, is_done: bool) -> None:
        self._db.write("INSERT OR REPLACE INTO phone_taken VALUES (?, ?, ?)", message, at, is_done)

    def awaited(self) -> list[Awaited]:
        rows = self._db.read(f"SELECT {', '.join(Awaited._fields)} FROM inbox WHERE {_FROM_PHONE}")
        return sorted(Awaited(*row) for row in rows)

    def stop_awaiting(self, number: int) -> None:
        self._db.write("UPDATE inbox SET topic = '' WHERE id = ?", number)

    # What goes out

    def post(
        self, key: str, agent: str | None, parts: Sequence[str], at: float, *, is_open: bool, can_wait: bool
    ) -> None:
        """Queue the parts of a message, unless one with this key has been queued before."""
        if self._cards("key = ?", key):
            return
        self._db.write_many(
            "INSERT OR IGNORE INTO phone_cards (token, key, part, agent, card, made_at, is_open, can_wait)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (os.urandom(12).hex(), key, part, agent, card, at, is_open and part == len(parts), can_wait)
                for part, card in enumerate(parts, 1)
            ],
        )

    def next_due(self, *, is_quiet: bool) -> CardRow | None:
        """The oldest that is to be sent or changed."""
        where = "is_due AND NOT (? AND can_wait AND ref IS NULL) ORDER BY id LIMIT 1"
        return next(iter(self._cards(where, is_quiet)), None)

    def sent(self, row: CardRow, ref: str) -> None:
        """Record that a row was sent as it was read. If it has ended since, it is still due."""
        self._db.write(
            "UPDATE phone_cards SET ref = ?, is_due = ending IS NOT ? WHERE token = ?",
            *(ref, row.ending, row.token),
        )

    def find(self, token: str, ref: str) -> CardRow | None:
        return next(iter(self._cards("token = ? OR ref = ?", token, ref)), None)

    def parts(self, key: str) -> list[CardRow]:
        return self._cards("key = ?", key)

    def rewrite(self, token: str, card: str) -> None:
        self._db.write("UPDATE phone_cards SET card = ? WHERE token = ?", card, token)

    def open_cards(self) -> list[CardRow]:
        """Those whose question or request has not been seen to end."""
        return self._cards("is_open")

    def end(self, key: str, ending: str) -> None:
        self._db.write(
            "UPDATE phone_cards SET ending = ?, is_open = 0, is_due = 1 WHERE key = ? AND is_open",
            *(ending, key),
        )

    def _cards(self, where: str, *values: object) -> list[CardRow]:
        rows = self._db.read(f"SELECT {', '.join(CardRow._fields)} FROM phone_cards WHERE {where}", *values)
        return [CardRow(*row) for row in rows]
