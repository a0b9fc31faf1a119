"""Which of the board's posts, and of the agendas' changes, the daemon has dealt with."""

import json
from collections.abc import Collection

from shiftlog.journal.database import Database

_BEGUN = ""  # a key that no post has. It tells an empty board from one that has never been read
_IN_DOUBT = "posts-in-doubt-until"  # a setting


class PostsSeen:
    def __init__(self, db: Database) -> None:
        self._db = db

    def has_begun(self) -> bool:
        """Whether the board has ever been read to its end."""
        return bool(self.among([_BEGUN]))

    def has_any(self) -> bool:
        """Whether the board has had a post. The key of a change to an agenda has spaces."""
        return bool(
            self._db.read("SELECT 1 FROM posts_seen WHERE key != ? AND key NOT LIKE '% %' LIMIT 1", _BEGUN)
        )

    def among(self, keys: Collection[str]) -> set[str]:
        """Those of the keys whose posts have been dealt with."""
        rows = self._db.read(
            "SELECT key FROM posts_seen WHERE key IN (SELECT value FROM json_each(?))", json.dumps([*keys])
        )
        return {key for (key,) in rows}

    def add(self, keys: Collection[str]) -> None:
        """Record posts as dealt with, for good, so that a board put back from a copy repeats nothing."""
        self._db.write_many("INSERT OR IGNORE INTO posts_seen VALUES (?)", [(key,) for key in keys])

    def read_to_the_end(self) -> None:
        with self._db.transaction():
            self._db.write("DELETE FROM settings WHERE name = ?", _IN_DOUBT)
            self.add([_BEGUN])

    def doubt_until(self, at: float) -> None:
        """Record that any post so far may have reached its agent. That holds until the next reading."""
        self._db.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", _IN_DOUBT, str(at))

    def in_doubt_until(self) -> float | None:
        rows = self._db.read("SELECT value FROM settings WHERE name = ?", _IN_DOUBT)
        return float(rows[0][0]) if rows else None
