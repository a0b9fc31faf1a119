"""The settings of each agent's latest shift, and which notes files have a chat."""

from typing import NamedTuple

from shiftlog.journal.database import Database


class StoredShift(NamedTuple):
    number: int
    is_open: bool
    settings: str  # JSON, which harness/settings.py reads


class Shifts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def latest(self, agent: str) -> StoredShift | None:
        rows = self._db.read("SELECT number, notes IS NOT NULL, settings FROM shifts WHERE agent = ?", agent)
        return StoredShift(*rows[0]) if rows else None

    def all_open(self) -> dict[str, StoredShift]:
        rows = self._db.read("SELECT agent, number, settings FROM shifts WHERE notes IS NOT NULL")
        return {agent: StoredShift(number, True, settings) for agent, number, settings in rows}

    def profile(self, agent: str) -> str:
        return str(self._db.read("SELECT profile FROM shifts WHERE agent = ?", agent)[0][0])

    def user_of(self, notes: str, besides: str) -> str | None:
        """The other agent whose chat has these notes, if there is one."""
        rows = self._db.read("SELECT agent FROM shifts WHERE notes = ? AND agent != ?", notes, besides)
        return str(rows[0][0]) if rows else None

    def open(self, agent: str, number: int, notes: str, settings: str, profile: str) -> None:
        self._db.write(
            "INSERT OR REPLACE INTO shifts VALUES (?, ?, ?, ?, ?)", agent, number, notes, settings, profile
        )

    def end(self, agent: str) -> None:
        self._db.write("UPDATE shifts SET notes = NULL WHERE agent = ?", agent)

    def progress(self, agent: str) -> str | None:
        """The state of the agent's recorder, as JSON, which history/store.py reads."""
        rows = self._db.read("SELECT progress FROM recorders WHERE agent = ?", agent)
        return str(rows[0][0]) if rows else None

    def began_with(self, agent: str) -> str:
        """The start of the message that began the agent's latest turn."""
        query = "SELECT json_extract(progress, '$.conversation.began_with') FROM recorders WHERE agent = ?"
        return next((text or "" for (text,) in self._db.read(query, agent)), "")

    def save_progress(self, agent: str, progress: str) -> None:
        self._db.write("INSERT OR REPLACE INTO recorders VALUES (?, ?)", agent, progress)
