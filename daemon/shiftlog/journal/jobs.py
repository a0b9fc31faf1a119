"""Each job's next slot and its last. The journal remembers them, so that one missed in downtime is found."""

from enum import StrEnum
from typing import NamedTuple

from shiftlog.journal.database import Database


class JobResult(StrEnum):
    WAITING = "waiting"  # in the inbox. It then takes the outcome of its message
    SKIPPED = "skipped"  # its `only_if` said no
    FAILED = "failed"  # its `only_if` could not be run


class JobRow(NamedTuple):
    timetable: str = ""
    next_slot: float | None = None
    last_slot: float | None = None
    last_result: str | None = None


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[tuple[str, str], JobRow]:
        """By agent and name."""
        rows = self._db.read(f"SELECT agent, name, {', '.join(JobRow._fields)} FROM jobs")
        return {(agent, name): JobRow(*fields) for agent, name, *fields in rows}

    def plan(self, agent: str, name: str, timetable: str, slot: float | None) -> None:
        self._db.write(
            "INSERT INTO jobs (agent, name, timetable, next_slot) VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET timetable = excluded.timetable, next_slot = excluded.next_slot",
            *(agent, name, timetable, slot),
        )

    def save(self, agent: str, name: str, row: JobRow) -> None:
        self._db.write("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?)", agent, name, *row)

    def forget(self, agent: str, name: str) -> None:
        self._db.write("DELETE FROM jobs WHERE agent = ? AND name = ?", agent, name)
