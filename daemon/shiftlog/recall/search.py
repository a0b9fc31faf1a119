"""Ranking passages for a query: BM25 over a passage's own words, and its neighbours' at less weight."""

import math
import sqlite3
from collections import Counter
from contextlib import closing
from functools import cache
from typing import NamedTuple

from shiftlog.fulltext import words
from shiftlog.recall import index, passages
from shiftlog.recall.index import Index
from shiftlog.recall.passages import Passage
from shiftlog.recall.sources import Kind, Scope, Source

NEIGHBOUR_WEIGHT = 0.4  # so that "yes, the second" is found by the words of the question
COMMON = 20_000  # passages. A word that more have is too slow to rank by, and says little
LIMIT = 1000


class Query(NamedTuple):
    text: str
    limit: int = 5
    between: tuple[float, float] | None = None  # from the first moment, and before the second
    only: Kind | None = None
    by_own_words: bool = False  # a passage's neighbours help to rank it, but cannot find it


class Hit(NamedTuple):
    agent: str
    source: Kind
    path: str
    passage: Passage
    before: Passage | None
    after: Passage | None


class Results(NamedTuple):
    hits: list[Hit]  # best first
    terms: list[str]
    unread: list[str]


class _Match(NamedTuple):
    agent: str
    path: str
    line: int
    at: float | None


def search(scope: Scope, query: Query) -> Results:
    terms = words.terms(query.text) or words.terms(query.text, keep_stop_words=True)
    if not terms:
        return Results([], [], [])
    with closing(index.open_fresh(scope)) as opened:
        scores = _scores(opened, scope, query, terms)

    @cache
    def read(source: Source) -> tuple[list[Passage], dict[int, Passage]]:
        in_file = passages.read(source, scope.zone)
        return in_file, {passage.line: passage for passage in in_file}

    hits = []
    for match in sorted(scores, key=lambda match: (-round(scores[match], 6), -(match.at or 0.0)))[
        : query.limit
    ]:
        source = scope.source(match.agent, match.path)
        if passage := read(source)[1].get(match.line):  # unless it has changed this very moment
            before, after = (
                None if place is None else read(source)[0][place] for place in (passage.before, passage.after)
            )
            hits.append(Hit(source.agent, source.kind, source.path, passage, before, after))
    return Results(hits, terms, opened.unread)


def _scores(opened: Index, scope: Scope, query: Query, terms: list[str]) -> dict[_Match, float]:
    scores: dict[_Match, float] = {}
    counts = {term: _count(opened.db, term) if opened.db else 0 for term in terms}
    if opened.db:
        rare = [term for term in terms if counts[term] <= COMMON]
        skipped = f" AND file NOT IN ({', '.join(map(str, opened.behind))})"
        expression = words.match_any(rare) if rare else " AND ".join(f'"{term}"' for term in terms)
        scores |= _matches(opened.db, scope, query, expression, skipped)
        if not scores and len(rare) < len(terms):  # those words are in none of this agent's files
            scores |= _matches(opened.db, scope, query, words.match_any(terms), skipped)
    if opened.in_memory:
        # BM25 weighs a word by how few passages have it, and that must be counted over both indexes.
        fresh, total, weighed = (
            _size(opened.in_memory),
            _size(opened.db) if opened.db else 0,
            Counter[_Match](),
        )
        for term in terms:
            here = _count(opened.in_memory, term)
            factor = _rarity(here + counts[term], fresh + total) / _rarity(here, fresh)
            matches = _matches(
                opened.in_memory, scope, query._replace(limit=COMMON), words.match_any([term]), ""
            )
            weighed.update({match: score * factor for match, score in matches.items()})
        scores |= weighed
    return scores


def _matches(
    db: sqlite3.Connection, scope: Scope, query: Query, expression: str, condition: str
) -> dict[_Match, float]:
    """The best of the newest passages that match."""
    if query.by_own_words:
        expression = f"own: ({expression}) AND ({expression})"
    since, until = query.between or (None, None)
    rows = db.execute(
        "SELECT best.agent, path, line, at, score FROM ("
        f" SELECT file, agent, line, at, -bm25(words, 1, {NEIGHBOUR_WEIGHT}) AS score"
        " FROM words CROSS JOIN passages ON passages.id = words.rowid"
        f" WHERE words MATCH ? AND agent IN ({', '.join('?' * len(scope.agents))}){condition}"
        " AND (? IS NULL OR at >= ? AND at < ?) AND kind = coalesce(?, kind)"
        " ORDER BY words.rowid DESC LIMIT ?"
        ") AS best JOIN files ON files.id = file ORDER BY score DESC, at DESC LIMIT ?",
        (
            *(expression, *scope.agents),
            *(since, since, until, query.only, 3 * COMMON, query.limit),
        ),
    )
    return {_Match(*row[:4]): row[4] for row in rows}


def _count(db: sqlite3.Connection, term: str) -> int:
    found = db.execute(
        "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)", (f'"{term}"', COMMON + 1)
    )
    return int(found.fetchone()[0])


def _size(db: sqlite3.Connection) -> int:
    """How many passages FTS5 counts, which includes those that have gone."""
    last_id = db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'passages'").fetchone()
    return int(last_id[0]) if last_id else 0


def _rarity(passages_with: int, passages_in_all: int) -> float:
    """A term's inverse document frequency, by FTS5's own formula."""
    return max(1e-6, math.log(max(0.5, passages_in_all - passages_with + 0.5) / (passages_with + 0.5)))
