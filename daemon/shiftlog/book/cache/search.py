"""Ranking records for a query, and deciding whether any is worth bringing up unasked."""

import sqlite3
from collections.abc import Iterable
from sqlite3 import Row

from shiftlog.book.cache import standing
from shiftlog.fulltext import words

CANDIDATES = 40
# A record's score is multiplied by these, for its stage, its confidence and its state.
_BOOSTS = {"validated": 1.1, "integrated": 1.1, "high": 1.05, "closed": 0.8, "proposed": 0.9}
# What one of the prompt's words is worth, by where the record has it, and if it is an everyday word.
_IN_TITLE, _IN_BODY, _EVERYDAY = 1.0, 0.6, 0.35


def for_query(db: sqlite3.Connection, query: str, limit: int) -> list[Row]:
    """The records that best match a query, best first."""
    rows = _ranked(db, words.terms(query), max(limit * 2, CANDIDATES))
    return _replace_superseded(db, rows)[:limit]


def for_prompt(db: sqlite3.Connection, prompt: str) -> list[Row]:
    """The records that match a prompt well enough to be brought up unasked, best first.

    BM25 orders them, but cannot say that none fits, least of all in a small notebook. The worth of the
    words that matched decides that.
    """
    terms = words.terms(prompt)
    candidates = _ranked(db, terms, CANDIDATES // 2)
    if not candidates:
        return []
    worth = {term: _EVERYDAY if term in words.COMMON or term.isdecimal() else 1.0 for term in terms}
    matched = _matched_worth(db, candidates, worth)
    best = max(matched.values())
    if best < _worth_needed(sum(worth.values())):
        return []
    near_best = [row for row in candidates if matched[row["rowid"]] >= best * 0.55]
    return [row for row in _replace_superseded(db, near_best) if standing.still_holds(row)]


def _matched_worth(db: sqlite3.Connection, rows: list[Row], worth: dict[str, float]) -> dict[int, float]:
    """For each row, by rowid, the total worth of the terms that it has."""
    totals = dict.fromkeys((row["rowid"] for row in rows), 0.0)
    # "+rowid" keeps FTS5 to one pass over the word's list, in place of a search for each row.
    query = f"SELECT rowid FROM words WHERE words MATCH ? AND +rowid IN ({', '.join(map(str, totals))})"
    for term in worth:
        if anywhere := [rowid for (rowid,) in db.execute(query, (f'"{term}"',))]:
            in_title = {rowid for (rowid,) in db.execute(query, (f'{{title tags}}: "{term}"',))}
            for rowid in anywhere:
                totals[rowid] += worth[term] * (_IN_TITLE if rowid in in_title else _IN_BODY)
    return totals


def _worth_needed(prompt_worth: float) -> float:
    """The total worth of terms that a record must match to be brought up.

    A short prompt may name its subject in one word. A long one meets a few words of any record by chance.
    """
    if prompt_worth <= 2.4:
        return 0.95
    return min(0.7 + 0.15 * prompt_worth, 3.4)


def _ranked(db: sqlite3.Connection, terms: list[str], limit: int) -> list[Row]:
    if not terms:
        return []
    rows = db.execute(
        "SELECT records.rowid AS rowid, records.*, score FROM records JOIN"
        " (SELECT rowid AS hit, bm25(words, 4, 3, 1, 0.5) AS score FROM words"
        " WHERE words MATCH ? ORDER BY 2 LIMIT ?)"
        " ON records.rowid = hit",
        (words.match_any(terms), limit),
    ).fetchall()
    return sorted(rows, key=_boosted_score)  # FTS5's scores are negative, so the best comes first


def _boosted_score(row: Row) -> float:
    score: float = row["score"]
    for column in ("stage", "confidence", "state"):
        score *= _BOOSTS.get(row[column], 1.0)
    return score


def _replace_superseded(db: sqlite3.Connection, rows: Iterable[Row]) -> list[Row]:
    """The same list, with each record's latest successor in its place."""
    latest_by_id: dict[str, Row] = {}
    for row in rows:
        latest, seen = row, set()
        while latest["id"] not in seen and (successor := standing.successor(db, latest["id"])):
            seen.add(latest["id"])
            latest = successor
        latest_by_id.setdefault(latest["id"], latest)
    return list(latest_by_id.values())
