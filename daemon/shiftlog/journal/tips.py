"""Storing where git's refs stood. Of a long list, only the parts that have changed are stored again.

A short list is in its row as it is. A long one is there as {"parts": [digest, ...]}.
"""

import json
from hashlib import blake2b
from zlib import crc32

from shiftlog.journal.database import Database

BOARD_KEY = "board"  # the posts that a seed has covered are kept beside its git tips
Tips = dict[str, list[str]]  # repository: the commits that its refs pointed at

_SHORT = 64  # items
_PART = 128  # items in a part, more or less


def pack(db: Database, tips: Tips) -> str:
    """The text for a row. Call it in the transaction that writes the row."""
    return json.dumps(
        {key: items if len(items) <= _SHORT else _store(db, items) for key, items in tips.items()}
    )


def _store(db: Database, items: list[str]) -> dict[str, list[str]]:
    """A part ends at an item that has a certain checksum, so a change moves no other part's ends."""
    parts: list[list[str]] = [[]]
    for item in sorted(items):
        parts[-1].append(item)
        if crc32(item.encode()) % _PART == 0:
            parts.append([])
    texts = {blake2b(text.encode(), digest_size=10).hexdigest(): text for text in map(json.dumps, parts)}
    db.write_many("INSERT OR IGNORE INTO tip_parts VALUES (?, ?)", list(texts.items()))
    return {"parts": list(texts)}


def unpack(db: Database, packed: str) -> Tips:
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
