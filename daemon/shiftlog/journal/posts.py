"""Which of the board's posts the daemon has dealt with."""

from collections.abc import Collection

from shiftlog.journal.database import Database

_BEGUN = ""  # a key that no post has. It tells an empty board from one that has never been read


class PostsSeen:
    def __init__(self, db: Database) -> None:
        self._db = db

    def keys(self) -> set[str] | None:
        """The keys of the posts that have been dealt with. None if the board has never been read."""
        keys = {key for (key,) in self._db.read("SELECT key FROM posts_seen")}
        return keys - {_BEGUN} if keys else None

    def add(self, keys: Collection[str]) -> None:
        """Record posts as dealt with, for good, so that a board put back from a copy repeats nothing."""
        self._db.write_many(
            "INSERT OR IGNORE INTO posts_seen VALUES (?)", [(key,) for key in (_BEGUN, *keys)]
        )
