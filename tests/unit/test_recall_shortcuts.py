"""The shortcuts that make `recall` quick change none of its answers."""

import random
import sqlite3
from contextlib import closing
from datetime import UTC

import pytest

from shiftlog.home import Home
from shiftlog.notes.writing import writer
from shiftlog.recall import passages, search, sources

WORDS = [f"word{number}" for number in range(300)]
NOW = 1_790_000_000


@pytest.fixture
def scope(tmp_path):
    return sources.Scope(Home(tmp_path), {"dray": tmp_path / "notes.md"}, tmp_path / "board.md", UTC)


def test_the_best_passages_are_those_that_scoring_every_match_would_give(scope):
    chance, weights = random.Random(0), [1 / rank for rank in range(1, len(WORDS) + 1)]
    texts = [" ".join(chance.choices(WORDS, weights, k=chance.choice([1, 3, 10, 40]))) for _ in range(1500)]
    entries = [writer.entry_text("dray", text, NOW + at, UTC) for at, text in enumerate(texts)]
    for kept in (entries, entries[:1000]):  # the words of entries that have gone still count
        scope.notes["dray"].write_text("\n".join(kept))
        for _ in range(60):
            terms = sorted({*chance.choices(WORDS, weights, k=chance.randint(1, 7)), chance.choice(WORDS)})
            limit = chance.choice([1, 5, 50])
            hits = search.search(scope, search.Query(" ".join(terms), limit)).hits
            with closing(sqlite3.connect(scope.home.recall_index)) as db:
                every_match = "FROM words JOIN passages ON id = words.rowid WHERE words MATCH ?"
                rows = db.execute(f"SELECT line, bm25(words, 1, 0.4) {every_match}", (" OR ".join(terms),))
                scores = dict(rows.fetchall())
            best = sorted(scores.values())[:limit]
            assert [scores[hit.passage.line] for hit in hits] == pytest.approx(best, abs=2e-6)


@pytest.mark.parametrize(
    ("text", "added_by_hand", "is_read_alone"),
    [
        ("One line", "", True),
        ("Title\nwith 3 more\n\n### and a section", "", True),
        ("Title\n## 2026-01-05 09:00\n```\n\\# still text", "", True),
        ("Title", "\nA remark under it.\n", True),
        ("Title", "\n## 2026-09-21 15:00\nPat's own post.\n", False),
        ("Title", "\n- 2026-09-21 15:00 Pat's own post.\n", False),
        ("Title", "\n# Old posts\n", False),
    ],
)
def test_a_post_that_is_read_alone_is_what_the_whole_board_gives(scope, text, added_by_hand, is_read_alone):
    first, post, last = (writer.entry_text("mole", each, NOW, UTC) for each in ("First", text, "Last"))
    scope.board.write_text(f"{first}\n{post}{added_by_hand}\n{last}")
    board = scope.source(sources.BOARD, str(scope.board))
    expected = passages.read(board, UTC)[1]
    assert passages.read_post(board, expected.line) == (expected if is_read_alone else None)
