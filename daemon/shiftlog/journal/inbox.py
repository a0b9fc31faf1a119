"""Each agent's queue of messages. Commands add to it and withdraw from it; the daemon delivers.

A chat must get a message as it was written, and the journal may hold no secret. So a text that has one waits
in a private file, which no backup takes, and the journal has it masked.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from shiftlog.errors import ShiftlogError
from shiftlog.journal.database import Database
from shiftlog.masking.masker import learn_environment, mask
from shiftlog.messages.message import POSTS, SENT, DeliveryResult, Message, MessageKind, Route, TurnResult
from shiftlog.messages.sender import Sender, Speaker
from shiftlog.platform import host
from shiftlog.system import files
from shiftlog.text.formatting import one_line

MESSAGE_LIMIT = 100  # waiting for one agent
CHARACTER_LIMIT = 1_000_000  # in all of them


class Waiting(NamedTuple):
    """A message as `status` shows it."""

    id: int
    agent: str
    kind: str
    speaker: str
    sender: str
    text: str
    queued_at: float
    expires_at: float | None


class Inbox:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unmasked = db.path.with_name("unmasked")

    def add(
        self,
        agent: str,
        kind: MessageKind,
        sender: Sender,
        at: float,
        *,
        text: str = "",
        expires_at: float | None = None,
        topic: str = "",
    ) -> int:
        """Queue a message, and return its id.

        The limit is on what `send` adds: other kinds have their own.
        """
        if text and sender.by in (Speaker.OWNER, Speaker.AGENT):
            self._learn_the_chats_secrets(agent)
        with self._db.transaction():
            if kind in SENT:
                self._check_room(agent, text)
            key, masked = self._take_in(kind, text)
            rows = self._db.write(
                "INSERT INTO inbox (agent, kind, speaker, sender, key, queued_at, expires_at, excerpt, text,"
                " topic) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(agent, kind, *sender, key, at, expires_at),
                *(one_line(masked[:1000], 200), masked, topic),
            )
        return int(rows[0][0])

    def _learn_the_chats_secrets(self, agent: str) -> None:
        """A command knows the config's secrets. The live chat may have others, which have been replaced."""
        query = "SELECT json_extract(state, '$.chat.pid') FROM agents WHERE name = ?"
        for (pid,) in self._db.read(query, agent):
            learn_environment(host.parent_and_launch(pid)[2] if pid else {})

    def _take_in(self, kind: MessageKind, text: str) -> tuple[str, str]:
        """A new key for a text, and the text as the journal may have it."""
        # The key is random, since a holder outlives a journal that is replaced, and ids would repeat.
        key, masked = f"{kind}-{os.urandom(6).hex()}", mask(text)
        if masked != text:
            files.write(self._unmasked / key, text)
        return key, masked

    def _check_room(self, agent: str, text: str) -> None:
        ((messages, characters),) = self._db.read(
            "SELECT count(*), total(length(text)) FROM inbox WHERE agent = ? AND outcome IS NULL"
            " AND kind IN (?, ?)",
            *(agent, *SENT),
        )
        if messages >= MESSAGE_LIMIT or characters + len(text) > CHARACTER_LIMIT:
            raise ShiftlogError(
                f"{agent}'s inbox is full: its limit is {MESSAGE_LIMIT} messages, and {CHARACTER_LIMIT:,} "
                f"characters in all. Nothing was queued. See what waits with `shiftlog status {agent}`."
            )

    def messages(self, agent: str, shift: int) -> list[Message]:
        """What waits for an agent, oldest first."""
        rows = self._db.read(
            "SELECT id, kind, speaker, sender, CASE WHEN handed_to = ? THEN route END, topic, key, excerpt,"
            " expires_at"
            " FROM inbox WHERE agent = ? AND outcome IS NULL ORDER BY id",
            *(shift, agent),
        )
        return [
            Message(
                number,
                MessageKind(kind),
                Sender(Speaker(by), name),
                key,
                excerpt,
                expires_at,
                route and Route(route),
                topic,
            )
            for number, kind, by, name, route, topic, key, excerpt, expires_at in rows
        ]

    def all_waiting(self) -> list[Waiting]:
        columns = ", ".join(Waiting._fields)
        rows = self._db.read(f"SELECT {columns} FROM inbox INDEXED BY waiting_messages WHERE outcome IS NULL")
        return sorted(Waiting(*row) for row in rows)

    def agents_with_mail(self) -> list[str]:
        return [agent for (agent,) in self._db.read("SELECT DISTINCT agent FROM inbox WHERE outcome IS NULL")]

    def text(self, number: int) -> str:
        """A message as it was written. It is empty once no chat can need it."""
        ((key, masked),) = self._db.read("SELECT key, text FROM inbox WHERE id = ?", number)
        with suppress(FileNotFoundError):
            return (self._unmasked / key).read_text(encoding="utf-8") if masked else ""
        return str(masked)

    def queued_at(self, number: int) -> float:
        return float(self._db.read("SELECT queued_at FROM inbox WHERE id = ?", number)[0][0])

    def drop_unmasked(self) -> None:
        """Remove the files of the texts that are no longer needed."""
        if paths := list(self._unmasked.glob("*")):
            with self._db.transaction():  # so that no message is on its way in
                for path in paths:
                    if not self._db.read("SELECT 1 FROM inbox WHERE key = ? AND text != ''", path.name):
                        path.unlink(missing_ok=True)

    def outcome(self, agent: str, number: int) -> DeliveryResult | None:
        """How a message ended, or None while it waits."""
        rows = self._db.read("SELECT outcome FROM inbox WHERE id = ? AND agent = ?", number, agent)
        if not rows:
            raise ShiftlogError(
                f"{agent} has no message {number}. See what waits with `shiftlog status {agent}`."
            )
        return None if rows[0][0] is None else DeliveryResult(rows[0][0])

    def hand_over(self, number: int, shift: int, route: Route) -> bool:
        """Record that the chat is about to get a message. False if it has been withdrawn meanwhile."""
        return bool(
            self._db.write(
                "UPDATE inbox SET handed_to = ?, route = ? WHERE id = ? AND outcome IS NULL RETURNING id",
                *(shift, route, number),
            )
        )

    def take_back(self, number: int) -> None:
        """Let a message wait again, since the chat did not get it after all."""
        self._db.write("UPDATE inbox SET handed_to = NULL, route = NULL WHERE id = ?", number)

    def withdraw(self, number: int, shift: int, at: float) -> bool:
        """Take a message out, unless the chat of `shift` has been handed it.

        Returns whether that was done.
        """
        with self._db.transaction():
            waits = self._db.read(
                "SELECT 1 FROM inbox WHERE id = ? AND outcome IS NULL AND coalesce(handed_to, -1) < ?",
                *(number, shift),
            )
            if waits:
                self.end(number, DeliveryResult.WITHDRAWN, at)
        return bool(waits)

    def end_posts(self, agent: str, keys: Collection[str], at: float) -> None:
        """Take out the posts that have reached the chat in its seed."""
        for message in self.messages(agent, 0):
            if message.kind in POSTS and message.topic in keys:
                self.end(message.id or 0, DeliveryResult.DELIVERED, at)

    def wakes_since(self, agent: str, start: float) -> int:
        """How many posts and todos of its own have started a turn, or are about to."""
        rows = self._db.read(
            "SELECT count(*) FROM inbox WHERE agent = ?1 AND kind = ?3 AND coalesce(ended_at, ?2) >= ?2"
            " OR agent = ?1 AND kind = ?4 AND route = 'typed' AND ended_at >= ?2"
            " OR agent = ?1 AND kind = ?5 AND sender != 'owner' AND coalesce(ended_at, ?2) >= ?2",
            *(agent, start, MessageKind.WAKE, MessageKind.POST, MessageKind.TODO),
        )
        return int(rows[0][0])

    def end(self, number: int, outcome: DeliveryResult, at: float) -> None:
        with self._db.transaction():
            if (
                self._db.write(
                    "UPDATE inbox SET outcome = ?1, ended_at = ?2, text = iif(turn IS NULL, '', text)"
                    " WHERE id = ?3 AND outcome IS NULL RETURNING id",
                    *(outcome, at, number),
                )
                and outcome is not DeliveryResult.DELIVERED
            ):
                self._tell_its_job(number, outcome, None)

    # Turns

    def set_turn(self, number: int, result: TurnResult, reply: str | None) -> None:
        """Record how a message's turn stands. Its text is kept for as long as it may be tried again."""
        with self._db.transaction():
            self._db.write(
                "UPDATE inbox SET turn = ?, reply = ?, text = iif(?, '', text) WHERE id = ?",
                *(result, reply, result in (TurnResult.DONE, TurnResult.CUT_OFF), number),
            )
            self._tell_its_job(number, result, reply)

    def turn(self, number: int) -> tuple[TurnResult | None, str | None]:
        """How a message's turn stands, and the reply that ended it."""
        ((result, reply),) = self._db.read("SELECT turn, reply FROM inbox WHERE id = ?", number)
        return result and TurnResult(result), reply

    def repeat(self, number: int, added: str) -> None:
        """Let a job whose turn was refused wait for the next chat, unless a later slot has come."""
        if not self._db.read("SELECT 1 FROM jobs WHERE message = ?", number):
            self.set_turn(number, TurnResult.CUT_OFF, None)
            return
        self._db.write(
            "UPDATE inbox SET outcome = NULL, ended_at = NULL, handed_to = NULL, route = NULL, turn = NULL,"
            " key = ?2, text = ?3 WHERE id = ?1",
            *(number, *self._take_in(MessageKind.JOB, self.text(number).removesuffix(added) + added)),
        )

    def _tell_its_job(self, number: int, result: str, reply: str | None) -> None:
        self._db.write("UPDATE jobs SET last_result = ?, detail = ? WHERE message = ?", result, reply, number)
