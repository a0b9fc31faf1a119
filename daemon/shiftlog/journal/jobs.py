"""How each job's last slot went."""

from enum import StrEnum

from shiftlog.journal.database import Database


class JobResult(StrEnum):
    WAITING = "waiting"  # in the inbox. It then takes the outcome of its message
    SKIPPED = "skipped"  # its `only_if` said no
    FAILED = "failed"  # its `only_if` could not be run


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def results(self) -> dict[tuple[str, str], str | None]:
        """The result of each job's last slot, by agent and name."""
        return {(agent, name): result for agent, name, result in self._db.read("SELECT * FROM jobs")}

    def result(self, agent: str, name: str) -> str | None:
        rows = self._db.read("SELECT last_result FROM jobs WHERE agent = ? AND name = ?", agent, name)
        return str(rows[0][0]) if rows else None

    def save(self, agent: str, name: str, result: JobResult) -> None:
        self._db.write("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?)", agent, name, result)

    def forget(self, agent: str, name: str) -> None:
        self._db.write("DELETE FROM jobs WHERE agent = ? AND name = ?", agent, name)
