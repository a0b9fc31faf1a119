"""Which of the board's posts the daemon has dealt with."""

from collections.abc import Collection

from shiftlog.journal.database import Database

_BEGUN = ""  # a key that no post has. It tells an empty board from one that has never been read
_IN_DOUBT = "posts-in-doubt-until"  # a setting


class PostsSeen:
    def __init__(self, db: Database) -> None:
        self._db = db

    def keys(self) -> set[str] | None:
        """The keys of the posts that have been dealt with. None if the board has never been read."""
        keys = {key for (key,) in self._db.read("SELECT key FROM posts_seen")}
        return keys - {_BEGUN} if keys else None

    def add(self, keys: Collection[str]) -> None:
        """Record posts as dealt with, for good, so that a board put back from a copy repeats nothing."""
        with self._db.transaction():
            self._db.write("DELETE FROM settings WHERE name = ?", _IN_DOUBT)
            self._db.write_many(
                "INSERT OR IGNORE INTO posts_seen VALUES (?)", [(key,) for key in (_BEGUN, *keys)]
            )

    def doubt_until(self, at: float) -> None:
        """Record that any post so far may have reached its agent. That holds until the next `add`."""
        self._db.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", _IN_DOUBT, str(at))

    def in_doubt_until(self) -> float | None:
        rows = self._db.read("SELECT value FROM settings WHERE name = ?", _IN_DOUBT)
        return float(rows[0][0]) if rows else None
