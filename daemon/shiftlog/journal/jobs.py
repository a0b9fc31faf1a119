"""How each job's last slot went."""

from enum import StrEnum
from typing import NamedTuple

from shiftlog.journal.database import Database
from shiftlog.masking.masker import mask


class JobResult(StrEnum):
    """What became of a slot. One that waits then takes the result of its message, and of that one's turn."""

    WAITING = "waiting"
    SKIPPED = "skipped"  # its `only_if` said no
    FAILED = "failed"  # its `only_if` went wrong


class LastSlot(NamedTuple):
    result: str | None = None  # a JobResult, a DeliveryResult or a TurnResult
    detail: str | None = None  # the reply, or what went wrong
    message: int | None = None


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[tuple[str, str], LastSlot]:
        """Each job's last slot, by agent and name."""
        rows = self._db.read("SELECT agent, name, last_result, detail, message FROM jobs")
        return {(agent, name): LastSlot(*rest) for agent, name, *rest in rows}

    def get(self, agent: str, name: str) -> LastSlot:
        rows = self._db.read(
            "SELECT last_result, detail, message FROM jobs WHERE agent = ? AND name = ?", agent, name
        )
        return LastSlot(*rows[0]) if rows else LastSlot()

    def save(self, agent: str, name: str, slot: LastSlot, *, notify: bool) -> None:
        self._db.write(
            "INSERT OR REPLACE INTO jobs (agent, name, last_result, detail, message, notify)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            *(agent, name, slot.result, slot.detail and mask(slot.detail), slot.message, notify),
        )

    def to_notify(self, message: int) -> str | None:
        """The name of the job whose message this is, if the owner wants its reply."""
        rows = self._db.read("SELECT name FROM jobs WHERE message = ? AND notify", message)
        return rows[0][0] if rows else None

    def forget(self, agent: str, name: str) -> None:
        self._db.write("DELETE FROM jobs WHERE agent = ? AND name = ?", agent, name)
