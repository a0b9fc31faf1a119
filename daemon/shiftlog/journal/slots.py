"""Each timetable's next slot and its last.

The journal remembers them, so that one missed in downtime is found.
"""

from shiftlog.journal.database import Database
from shiftlog.times.slots import Cursor

SlotKey = tuple[str, str]  # an agent, and which of its timetables
DIGEST: SlotKey = ("", "digest")


def of_restarts(agent: str) -> SlotKey:
    return agent, "restart"


def of_job(agent: str, name: str) -> SlotKey:
    return agent, f"job {name}"


class Slots:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[SlotKey, Cursor]:
        return {(agent, name): Cursor(*rest) for agent, name, *rest in self._db.read("SELECT * FROM slots")}

    def get(self, key: SlotKey) -> Cursor:
        rows = self._db.read("SELECT * FROM slots WHERE agent = ? AND name = ?", *key)
        return Cursor(*rows[0][2:]) if rows else Cursor()

    def move(self, key: SlotKey, old: Cursor, new: Cursor) -> bool:
        """Replace a cursor, and return True, unless it has been moved since `old` was read."""
        with self._db.transaction():
            if is_current := self.get(key) == old:
                self._db.write("INSERT OR REPLACE INTO slots VALUES (?, ?, ?, ?, ?)", *key, *new)
        return is_current

    def forget(self, key: SlotKey) -> None:
        self._db.write("DELETE FROM slots WHERE agent = ? AND name = ?", *key)
