"""How far each entry and each seed has covered git, the board, the history and the handovers.

The next catch-up starts from there. Each is a row of the table `tips`, which has a list for each repository
and for each of the others. Of a long list, only the parts that have changed are stored again: its row has
{"parts": [digest, ...]}.
"""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from shiftlog.journal.database import Database

Tips = dict[str, list[str]]  # repository: the commits that its refs pointed at

_SHORT = 64  # items
_PART = 128  # items in a part, more or less


class Covered(NamedTuple):
    """What one seed has told a chat."""

    tips: Tips
    posts: list[str] | None = None  # the keys of all that were on the board. None if it has never been read
    history: Sequence[str] = ()  # a file's name, and its length then
    handover: int | None = None  # the number of the latest


class PreviousSeed(NamedTuple):
    at: float
    covered: Covered


class Coverage:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_entry(self, agent: str, at: float, tips: Tips) -> None:
        self._add(agent, at, "entry", tips)

    def add_seed(self, agent: str, at: float, covered: Covered) -> None:
        """Record a seed that has been composed. It counts once `mark_seed_read` is called."""
        lists = covered.tips | ({} if covered.posts is None else {"board": covered.posts})
        lists["history"] = list(covered.history)
        lists["handover"] = [] if covered.handover is None else [str(covered.handover)]
        with self._db.transaction():
            self._db.write("DELETE FROM tips WHERE agent = ? AND kind = 'seed'", agent)  # it never arrived
            self._add(agent, at, "seed", lists)

    def mark_seed_read(self, agent: str) -> None:
        self._db.write("UPDATE tips SET kind = 'delivered' WHERE agent = ? AND kind = 'seed'", agent)

    def tips_before(self, agent: str, at: float) -> Tips:
        rows = self._db.read(
            "SELECT tips FROM tips WHERE agent = ? AND at <= ? ORDER BY at DESC, rowid DESC LIMIT 1",
            agent,
            at,
        )
        return self._covered(rows[0][0]).tips if rows else {}

    def previous_seed(self, agent: str) -> PreviousSeed | None:
        """The latest seed that a chat has shown that it read."""
        rows = self._db.read(
            "SELECT at, tips FROM tips WHERE agent = ? AND kind = 'delivered' ORDER BY rowid DESC LIMIT 1",
            agent,
        )
        return PreviousSeed(rows[0][0], self._covered(rows[0][1])) if rows else None

    def posts_in_previous_seed(self, agent: str) -> set[str]:
        previous = self.previous_seed(agent)
        return set(previous.covered.posts or ()) if previous else set()

    def _add(self, agent: str, at: float, kind: str, lists: dict[str, list[str]]) -> None:
        with self._db.transaction():
            self._db.write("INSERT INTO tips VALUES (?, ?, ?, ?)", agent, at, kind, _pack(self._db, lists))

    def _covered(self, packed: str) -> Covered:
        lists = _unpack(self._db, packed)
        posts, history, handover = (lists.pop(name, None) for name in ("board", "history", "handover"))
        return Covered(lists, posts, history or (), int(handover[0]) if handover else None)


def _pack(db: Database, tips: Tips) -> str:
    """The text for a row. Call it in the transaction that writes the row."""
    return json.dumps(
        {key: items if len(items) <= _SHORT else _store(db, items) for key, items in tips.items()}
    )


def _store(db: Database, items: list[str]) -> dict[str, list[str]]:
    """Store a long list in parts.

    Each ends at an item with a certain checksum, so a change moves no other.
    """
    parts: list[list[str]] = [[]]
    for item in sorted(items):
        parts[-1].append(item)
        if crc32(item.encode()) % _PART == 0:
            parts.append([])
    texts = {blake2b(text.encode(), digest_size=10).hexdigest(): text for text in map(json.dumps, parts)}
    db.write_many("INSERT OR IGNORE INTO tip_parts VALUES (?, ?)", list(texts.items()))
    return {"parts": list(texts)}


def _unpack(db: Database, packed: str) -> Tips:
    def read(digests: list[str]) -> list[str]:
        rows = db.read(
            "SELECT items FROM tip_parts WHERE digest IN (SELECT value FROM json_each(?))",
            json.dumps(digests),
        )
        return [item for (part,) in rows for item in json.loads(part)]

    stored = json.loads(packed)
    return {key: value if isinstance(value, list) else read(value["parts"]) for key, value in stored.items()}


def drop_unused_parts(db: Database) -> None:
    db.write(
        "DELETE FROM tip_parts WHERE digest NOT IN"
        " (SELECT atom FROM tips, json_tree(tips.tips) WHERE tips LIKE '%\"parts\"%' AND atom IS NOT NULL)"
    )
