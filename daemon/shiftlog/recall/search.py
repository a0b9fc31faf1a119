"""Ranking passages for a query: BM25 over a passage's own words, and its neighbours' at less weight."""

import math
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from shiftlog.fulltext import words
from shiftlog.recall import index, passages
from shiftlog.recall.index import Index
from shiftlog.recall.passages import Passage, Voice
from shiftlog.recall.sources import Kind, Scope, Source

NEIGHBOUR_WEIGHT = 0.4  # so that "yes, the second" is found by the words of the question
COMMON = 20_000  # passages. A word that more have is too slow to rank by, and says little
VOICE_WEIGHTS = {Voice.OWNER: 1.6, Voice.AGENT: 1.0, Voice.MACHINE: 0.6}
BESIDE = 200  # characters that are shown of the passages before and after a hit
DEFAULT_LIMIT, LIMIT = 10, 1000


class Query(NamedTuple):
    text: str
    limit: int = DEFAULT_LIMIT
    between: tuple[float, float] | None = None  # from the first moment, and before the second
    only: Kind | None = None
    by_own_words: bool = False  # a passage's neighbours help to rank it, but cannot find it


@dataclass(frozen=True)
class Hit:
    agent: str
    source: Kind
    path: str
    passage: Passage
    before: Passage | None  # these two are None also if the results show them elsewhere
    after: Passage | None
    count: int = 1  # the passage and its older repeats
    ended: str | None = None  # says so, if what the passage tells no longer holds


class Results(NamedTuple):
    hits: list[Hit]  # best first
    terms: list[str]
    unread: list[str]


class _Match(NamedTuple):
    agent: str
    path: str
    line: int
    at: float | None
    repeat_key: bytes
    voice: Voice


class _Score(NamedTuple):
    bm25: float
    is_own: bool  # whether the passage has a word of the query itself, and not only its neighbours


class _Found(NamedTuple):
    """A passage, with its repeats."""

    newest: _Match
    total: int
    score: float
    is_own: bool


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

    hits, beside = list[Hit](), set[tuple[str, int]]()
    for found in _ranked(scores):
        source = scope.source(found.newest.agent, found.newest.path)
        in_file, by_line = read(source)
        if not (passage := by_line.get(found.newest.line)):  # it has changed this very moment
            continue
        if not found.is_own and (source.path, passage.line) in beside and len(passage.text) <= BESIDE:
            continue  # it is shown whole, beside the hit whose words found it
        before, after = (
            None if place is None else in_file[place] for place in (passage.before, passage.after)
        )
        hits.append(Hit(source.agent, source.kind, source.path, passage, before, after, found.total))
        beside |= {(source.path, other.line) for other in (before, after) if other}
        if len(hits) == query.limit:
            break
    return Results(_without_overlap(hits), terms, opened.unread)


def _ranked(scores: dict[_Match, _Score]) -> list[_Found]:
    """Best first, and of equals the newest. Repeats are one, which ranks as the best of them."""

    def weighed(match: _Match) -> float:
        weight, (bm25, is_own) = VOICE_WEIGHTS[match.voice], scores[match]
        return bm25 * (weight if is_own else min(weight, 1.0))  # a neighbour's words are not the owner's

    repeats = defaultdict[bytes, list[_Match]](list)
    for match in scores:
        repeats[match.repeat_key].append(match)
    found = [
        _Found(
            max(same, key=lambda match: (match.at or 0.0, match.path, match.line)),
            len(same),
            float(f"{max(map(weighed, same)):.6g}"),
            scores[same[0]].is_own,
        )
        for same in repeats.values()
    ]
    return sorted(found, key=lambda one: (-one.score, -(one.newest.at or 0.0)))


def _without_overlap(hits: list[Hit]) -> list[Hit]:
    """The hits, less those neighbours that are hits themselves or stand beside a better one."""
    shown = {(hit.path, hit.passage.line) for hit in hits}

    def once(path: str, passage: Passage | None) -> Passage | None:
        if passage is None or (path, passage.line) in shown:
            return None
        shown.add((path, passage.line))
        return passage

    return [replace(hit, before=once(hit.path, hit.before), after=once(hit.path, hit.after)) for hit in hits]


def _scores(opened: Index, scope: Scope, query: Query, terms: list[str]) -> dict[_Match, _Score]:
    scores: dict[_Match, _Score] = {}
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
        fresh, total = _size(opened.in_memory), _size(opened.db) if opened.db else 0
        for term in terms:
            here = _count(opened.in_memory, term)
            factor = _rarity(here + counts[term], fresh + total) / _rarity(here, fresh)
            for match, score in _matches(opened.in_memory, scope, query, words.match_any([term]), "").items():
                so_far = scores.get(match, _Score(0.0, False))
                scores[match] = _Score(so_far.bm25 + score.bm25 * factor, so_far.is_own or score.is_own)
    return scores


def _matches(
    db: sqlite3.Connection, scope: Scope, query: Query, expression: str, condition: str
) -> dict[_Match, _Score]:
    """The newest passages that match."""
    if query.by_own_words:
        expression = f"own: ({expression}) AND ({expression})"
    since, until = query.between or (None, None)
    rows = db.execute(
        "SELECT passages.agent, path, line, at, repeat_key, voice,"
        f" -bm25(words, 1, {NEIGHBOUR_WEIGHT}), bm25(words, 1, 0) < 0"
        " FROM words CROSS JOIN passages ON passages.id = words.rowid CROSS JOIN files ON files.id = file"
        f" WHERE words MATCH ? AND passages.agent IN ({', '.join('?' * len(scope.agents))}){condition}"
        " AND (? IS NULL OR at >= ? AND at < ?) AND kind = coalesce(?, kind)"
        " ORDER BY words.rowid DESC LIMIT ?",
        (expression, *scope.agents, since, since, until, query.only, 3 * COMMON),
    )
    return {_Match(*row[:6]): _Score(*row[6:]) for row in rows}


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
