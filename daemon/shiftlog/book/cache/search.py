"""Ranking records for a query, and deciding whether any is worth bringing up unasked."""

import sqlite3
import time
from collections.abc import Iterable

from shiftlog.book.cache import words

Row = sqlite3.Row

CANDIDATES = 40
_LIFTS = {"validated": 1.1, "integrated": 1.1, "high": 1.05, "closed": 0.8, "proposed": 0.9}
# What one of the prompt's words is worth as evidence, by where the record has it.
_IN_TITLE, _IN_BODY, _EVERYDAY = 1.0, 0.6, 0.35


def search(db: sqlite3.Connection, query: str, most: int) -> list[Row]:
    return current(db, ranked(db, words.terms(query), max(most * 2, CANDIDATES)))[:most]


def recall(db: sqlite3.Connection, prompt: str) -> list[Row]:
    """BM25 orders them. It cannot say "none", least of all in a small notebook; matched words do."""
    terms = words.terms(prompt)
    found = ranked(db, terms, CANDIDATES // 2)
    if not found:
        return []
    evidence = dict.fromkeys((row["rowid"] for row in found), 0.0)
    worth = {term: _EVERYDAY if term in words.COMMON or term.isdecimal() else 1.0 for term in terms}
    # "+rowid" keeps FTS5 to one pass over the word's list, in place of a search for each row.
    among = f"SELECT rowid FROM words WHERE words MATCH ? AND +rowid IN ({', '.join(map(str, evidence))})"
    for term in terms:
        if anywhere := [row for (row,) in db.execute(among, (f'"{term}"',))]:
            titled = {row for (row,) in db.execute(among, (f'{{title tags}}: "{term}"',))}
            for row in anywhere:
                evidence[row] += worth[term] * (_IN_TITLE if row in titled else _IN_BODY)
    # A short prompt may name its subject in one word. A long one meets a few words of any record by chance.
    needed = min(0.7 + 0.15 * sum(worth.values()), 3.4) if sum(worth.values()) > 2.4 else 0.95
    if max(evidence.values()) < needed:
        return []
    near = [row for row in found if evidence[row["rowid"]] >= max(evidence.values()) * 0.55]
    return [row for row in current(db, near) if is_offered(row)]


def ranked(db: sqlite3.Connection, terms: list[str], most: int) -> list[Row]:
    if not terms:
        return []
    rows = db.execute(
        "SELECT records.rowid AS rowid, records.*, score FROM records JOIN"
        " (SELECT rowid AS hit, bm25(words, 4, 3, 1, 0.5) AS score FROM words"
        " WHERE words MATCH ? ORDER BY 2 LIMIT ?)"
        " ON records.rowid = hit",
        (" OR ".join(f'"{term}"' for term in terms), most),
    ).fetchall()

    def lifted(row: Row) -> float:  # FTS5's scores are negative
        lifts = [_LIFTS.get(row[name], 1.0) for name in ("stage", "confidence", "state")]
        return float(row["score"] * lifts[0] * lifts[1] * lifts[2])

    return sorted(rows, key=lifted)


def current(db: sqlite3.Connection, rows: Iterable[Row]) -> list[Row]:
    """Each superseded record yields its place to its successor."""
    latest: dict[str, Row] = {}
    for found in rows:
        row, seen = found, set()
        while row["id"] not in seen and (after := successor(db, row["id"])):
            seen.add(row["id"])
            row = after
        latest.setdefault(row["id"], row)
    return list(latest.values())


def successor(db: sqlite3.Connection, name: str) -> Row | None:
    """One that was only proposed, or was turned down, has replaced nothing."""
    row: Row | None = db.execute(
        "SELECT records.rowid AS rowid, records.* FROM links JOIN records ON records.rowid = record"
        " WHERE target = ? AND relation = 'supersedes' AND state != 'proposed' AND stance IN ('', 'accept')"
        " AND json_extract(meta, '$.withdrawn') IS NULL ORDER BY state = 'active' DESC, created DESC",
        (name,),
    ).fetchone()
    return row


def is_offered(row: Row) -> bool:
    """What was retired or rejected is no fact. A finished task or an answered question still is."""
    return not row["rejected"] and (row["state"] != "closed" or row["type"] in ("task", "question"))


def label(db: sqlite3.Connection, row: Row) -> str:
    """What a reader must know before leaning on a record."""
    parts = [row["type"], *([row["audience"]] if row["audience"] != "project" else [])]
    parts += {"proposed": ["only proposed, not agreed"], "closed": ["closed"]}.get(row["state"], [])
    if row["rejected"]:
        parts.append("REJECTED, not a fact")
    if row["confidence"] == "low":
        parts.append("low confidence")
    if row["stance"] == "suspend":
        parts.append("judgement suspended")
    if row["stage"] not in ("", "validated", "integrated"):
        parts.append(row["stage"])
    if row["owner"] and row["state"] != "closed":
        parts.append(f"{row['owner']}'s")
    flags = [kind for (kind,) in db.execute("SELECT DISTINCT kind FROM flags WHERE id = ?", (row["id"],))]
    if is_due(row):
        flags.append("review-due")
    return ", ".join(parts + [f"FLAGGED: {kind}" for kind in flags])


def originals(db: sqlite3.Connection, row: Row) -> list[str]:
    """Where to read what a record summarises: its own original, or those of the sources that it relies on."""
    relied = db.execute(
        "SELECT other.original FROM records JOIN links ON record = records.rowid JOIN records AS other"
        " ON other.id = target WHERE records.id = ? AND relation = 'relies-on'",
        (row["id"],),
    )
    return [path for path in (row["original"], *(path for (path,) in relied)) if path]


def is_due(row: Row) -> bool:
    return bool(row["state"] != "closed" and "" < row["review_by"][:10] <= time.strftime("%Y-%m-%d"))
