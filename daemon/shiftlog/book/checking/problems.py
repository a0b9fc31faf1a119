"""`book check`: what is broken, doubtful or due. It only reads."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from shiftlog.book.cache import queries, standing
from shiftlog.book.cache.flags import FlagKind
from shiftlog.book.checking import rewritten_logs
from shiftlog.book.claims import acceptance
from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import ACYCLIC_RELATIONS, CLOSING_RELATIONS, CONFIDENCES, RELATIONS
from shiftlog.fulltext import words

ALIKE = 0.8  # the share of their titles' words that two records have in common
_RECORD_FOLDERS = ("tasks", "questions", "findings", "decisions")
_VAGUE_START = re.compile(
    r"(?i)(fixed|updated|changed|improved|refactored|tweaked|cleaned up|misc|various|stuff|notes?)\b"
)


class ProblemKind(StrEnum):
    BROKEN = "broken"
    CYCLE = "cycle"
    DANGLING_LINK = "dangling-link"
    DUPLICATE_ID = "duplicate-id"
    HALF_FINISHED = "half-finished"
    NEAR_DUPLICATE = "near-duplicate"
    REVIEW_DUE = "review-due"
    STRUCTURE = "structure"
    VAGUE = "vague"


class Problem(NamedTuple):
    id: str
    kind: ProblemKind | FlagKind
    message: str

    def as_json(self) -> dict[str, str]:
        return {"id": self.id, "kind": self.kind.value, "message": self.message}


def find_problems(book: Notebook) -> list[Problem]:
    rows = queries.select(book.db, order="id")
    flags = _flags(book)
    return [
        *_file_problems(book),
        *_duplicate_ids(rows),
        *_content_problems(book, rows),
        *_link_problems(book, rows),
        *_near_duplicates(rows),
        *flags,
        *_unfinished_acceptances(book),
    ]


def _flags(book: Notebook) -> list[Problem]:
    """The cache's flags, and the rewritten logs that it has not flagged."""
    rows = book.db.execute("SELECT id, kind, message FROM flags")
    problems = [Problem(record_id, FlagKind(kind), message) for record_id, kind, message in rows]
    already_flagged = {problem.id for problem in problems if problem.kind == FlagKind.REWRITTEN_LOG}
    for record_id in dict.fromkeys(rewritten_logs.record_ids(book)):
        if record_id not in already_flagged:
            message = "an entry of its log has been changed or removed"
            problems.append(Problem(record_id, FlagKind.REWRITTEN_LOG, message))
    return problems


def _unfinished_acceptances(book: Notebook) -> Iterator[Problem]:
    for record_id in acceptance.unfinished(book):
        message = f"its acceptance is not finished. Run `shiftlog book accept {record_id}`"
        yield Problem(record_id, ProblemKind.HALF_FINISHED, message)


def _file_problems(book: Notebook) -> Iterator[Problem]:
    for row in book.db.execute("SELECT * FROM records WHERE id IS NULL ORDER BY path"):
        path, top = Path(row["path"]), Path(book.place.audience_folders[row["audience"]])
        is_among_records = path.parent.parent == top and path.parent.name in _RECORD_FOLDERS
        if row["error"]:
            yield Problem(path.stem, ProblemKind.BROKEN, f"{path}: {row['error']}")
        elif is_among_records and path.name != "README.md":
            message = f"{path} lies among the records, and has no front matter with an id"
            yield Problem(path.stem, ProblemKind.BROKEN, message)
    for folder in book.place.audience_folders.values():
        for path in Path(folder).rglob(".*.tmp"):
            message = f"{path} was left by an interrupted write, and can be deleted"
            yield Problem(path.name, ProblemKind.HALF_FINISHED, message)


def _duplicate_ids(rows: list[Row]) -> Iterator[Problem]:
    for record_id, times in Counter(row["id"] for row in rows).items():
        if times > 1:
            paths = " and ".join(row["path"] for row in rows if row["id"] == record_id)
            yield Problem(record_id, ProblemKind.DUPLICATE_ID, paths)


def _content_problems(book: Notebook, rows: list[Row]) -> Iterator[Problem]:
    bodies = dict(book.db.execute("SELECT rowid, body FROM words").fetchall())
    for row in rows:
        record_id = row["id"]
        if row["confidence"] not in ("", *CONFIDENCES):
            message = f'confidence is "{row["confidence"]}", not low, medium or high'
            yield Problem(record_id, ProblemKind.STRUCTURE, message)
        if row["review_by"] and not re.match(r"\d{4}-\d\d-\d\d", row["review_by"]):
            message = f'review_by is "{row["review_by"]}", not a date such as 2027-01-31'
            yield Problem(record_id, ProblemKind.STRUCTURE, message)
        elif standing.is_due_for_review(book.db, row):
            message = f"it was to be looked at again by {row['review_by']}"
            yield Problem(record_id, ProblemKind.REVIEW_DUE, message)
        if row["state"] == "closed" and '"reason":' not in row["meta"]:
            yield Problem(record_id, ProblemKind.STRUCTURE, "it is closed with no reason")
        if _is_vague(row, bodies[row["rowid"]]):
            message = "say what is true and how that is known, not that something was done"
            yield Problem(record_id, ProblemKind.VAGUE, message)


def _is_vague(row: Row, body: str) -> bool:
    """Whether this is an open finding with nothing but a title that says little."""
    if row["type"] != "finding" or row["state"] == "closed" or body.strip() or row["stance"]:
        return False
    return len(words.terms(row["title"])) < 3 or bool(_VAGUE_START.match(row["title"]))


def _link_problems(book: Notebook, rows: list[Row]) -> Iterator[Problem]:
    state_by_id = {row["id"]: row["state"] for row in rows}
    graphs: dict[str, dict[str, set[str]]] = {relation: {} for relation in ACYCLIC_RELATIONS}
    links = book.db.execute(
        "SELECT id, state, stance, relation, target FROM links JOIN records ON records.rowid = record"
    ).fetchall()
    for record_id, state, stance, relation, target in links:
        closes_target = relation in CLOSING_RELATIONS and state == "active" and stance in ("", "accept")
        if relation not in RELATIONS:
            yield Problem(record_id, ProblemKind.STRUCTURE, f'"{relation}" is not a kind of link')
        elif target not in state_by_id:
            message = f"{relation} {target}, which is not in the notebook"
            yield Problem(record_id, ProblemKind.DANGLING_LINK, message)
        elif closes_target and state_by_id[target] == "active":
            message = f"it {relation} {target}, which is still open. Close that"
            yield Problem(record_id, ProblemKind.HALF_FINISHED, message)
        if relation in graphs:
            graphs[relation].setdefault(record_id, set()).add(target)
    for relation, graph in graphs.items():
        yield from _cycles(relation, graph)


def _cycles(relation: str, graph: dict[str, set[str]]) -> Iterator[Problem]:
    """Each cycle in `graph`. One record of each is taken out of it, so that the next can be found."""
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
            yield Problem(min(cycle), ProblemKind.CYCLE, f" {relation} ".join(cycle))
            del graph[cycle[0]]


def _near_duplicates(rows: list[Row]) -> Iterator[Problem]:
    """Active records of one type whose titles are much alike.

    To keep this quick, each title is compared only with those that share one of its two rarest words.
    """
    active = {row["id"]: row for row in rows if row["state"] == "active"}
    words_by_id = {record_id: _title_words(row["title"]) for record_id, row in active.items()}
    frequency = Counter(word for title_words in words_by_id.values() for word in title_words)
    earlier: dict[tuple[str, str], list[str]] = {}  # ids, by type and rare word
    for record_id, title_words in words_by_id.items():
        rarest = sorted(title_words, key=lambda word: (frequency[word], word))[:2]
        keys = [(active[record_id]["type"], word) for word in rarest]
        for other_id in dict.fromkeys(other_id for key in keys for other_id in earlier.get(key, [])[-50:]):
            other_words = words_by_id[other_id]
            if len(title_words & other_words) >= ALIKE * len(title_words | other_words):
                message = f"it reads much like {other_id}. Supersede one of them"
                yield Problem(record_id, ProblemKind.NEAR_DUPLICATE, message)
                break
        for key in keys:
            earlier.setdefault(key, []).append(record_id)


def _title_words(title: str) -> set[str]:
    return set(words.terms(title)) | set(re.findall(r"\d+", title))
