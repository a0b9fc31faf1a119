"""`book check`: what is broken, doubtful or due. It only reads."""

import re
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from shiftlog.book.cache import queries, search, words
from shiftlog.book.checking import rewritten_logs as log_check
from shiftlog.book.claims import acceptance
from shiftlog.book.notebook import Notebook
from shiftlog.book.records.record import ACYCLIC, CONFIDENCES, RELATIONS

ALIKE = 0.8  # the share of their titles' words that two records have in common
_A_CHANGE = re.compile(
    r"(?i)(fixed|updated|changed|improved|refactored|tweaked|cleaned up|misc|various|stuff|notes?)\b"
)


class Problem(NamedTuple):
    id: str
    kind: str
    message: str


def problems(book: Notebook) -> list[Problem]:
    rows = queries.select(book.db, "1", order="id")
    flags = [Problem(*row) for row in book.db.execute("SELECT id, kind, message FROM flags")]
    flagged = {(flag.id, flag.kind) for flag in flags}
    for name in dict.fromkeys(log_check.rewritten(book)):
        if (name, "rewritten-log") not in flagged:
            flags.append(Problem(name, "rewritten-log", "an entry of its log has been changed or removed"))
    for intent in acceptance.intents(book).glob("[!.]*"):
        name = intent.read_text(encoding="utf-8")
        flags.append(
            Problem(
                name, "half-finished", f"its acceptance is not finished. Run `shiftlog book accept {name}`"
            )
        )
    return [*_files(book), *_fields(book, rows), *_links(book, rows), *_duplicates(rows), *flags]


def _files(book: Notebook) -> Iterator[Problem]:
    for row in book.db.execute("SELECT * FROM records WHERE id IS NULL ORDER BY path"):
        path = Path(row["path"])
        among_records = (
            path.parent.parent == Path(book.place.shelves[row["audience"]]) and path.name != "README.md"
        )
        if row["error"]:
            yield Problem(path.stem, "broken", f"{path}: {row['error']}")
        elif among_records and path.parent.name in ("tasks", "questions", "findings", "decisions"):
            yield Problem(
                path.stem, "broken", f"{path} lies among the records, and has no front matter with an id"
            )
    for shelf in book.place.shelves.values():
        for path in Path(shelf).rglob(".*.tmp"):
            yield Problem(
                path.name, "half-finished", f"{path} was left by an interrupted write, and can be deleted"
            )


def _fields(book: Notebook, rows: list[Row]) -> Iterator[Problem]:
    for name, times in Counter(row["id"] for row in rows).items():
        if times > 1:
            yield Problem(
                name, "duplicate-id", " and ".join(row["path"] for row in rows if row["id"] == name)
            )
    texts = {row: (body, log) for row, body, log in book.db.execute("SELECT rowid, body, log FROM words")}
    for row in rows:
        name, (body, log) = row["id"], texts[row["rowid"]]
        if re.search(r"(?ms)^<{7} .*^>{7} ", f"{body}\n{log}") or re.search(r"(?m)^={7}\n(.*\n)*?>{7} ", log):
            yield Problem(name, "conflict", f"{row['path']} has git's conflict markers")
        if row["confidence"] not in ("", *CONFIDENCES):
            yield Problem(name, "structure", f'confidence is "{row["confidence"]}", not low, medium or high')
        if row["review_by"] and not re.match(r"\d{4}-\d\d-\d\d", row["review_by"]):
            yield Problem(
                name, "structure", f'review_by is "{row["review_by"]}", not a date such as 2027-01-31'
            )
        elif search.is_due(row):
            yield Problem(name, "review-due", f"it was to be looked at again by {row['review_by']}")
        if row["state"] == "closed" and '"reason":' not in row["meta"]:
            yield Problem(name, "structure", "it is closed with no reason")
        thin = (
            not body.strip()
            and not row["stance"]
            and (len(words.terms(row["title"])) < 3 or _A_CHANGE.match(row["title"]))
        )
        if row["type"] == "finding" and row["state"] != "closed" and thin:
            yield Problem(
                name, "vague", "say what is true and how that is known, not that something was done"
            )


def _links(book: Notebook, rows: list[Row]) -> Iterator[Problem]:
    by_id = {row["id"]: row for row in rows}
    graphs: dict[str, dict[str, set[str]]] = {relation: {} for relation in ACYCLIC}
    query = "SELECT id, iif(stance IN ('', 'accept'), state, ''), relation, target FROM links"
    query += " JOIN records ON records.rowid = record"
    for name, state, relation, target in book.db.execute(query).fetchall():
        if relation not in RELATIONS:
            yield Problem(name, "structure", f'"{relation}" is not a kind of link')
        elif target not in by_id:
            yield Problem(name, "dangling-link", f"{relation} {target}, which is not in the notebook")
        elif (
            relation in ("supersedes", "answers") and state == "active" and by_id[target]["state"] == "active"
        ):
            yield Problem(name, "half-finished", f"it {relation} {target}, which is still open. Close that")
        graphs.get(relation, {}).setdefault(name, set()).add(target)
    for relation, graph in graphs.items():
        while True:
            try:
                TopologicalSorter(graph).prepare()
                break
            except CycleError as error:
                cycle = error.args[1][::-1]
                yield Problem(min(cycle), "cycle", f" {relation} ".join(cycle))
                del graph[cycle[0]]


def _duplicates(rows: list[Row]) -> Iterator[Problem]:
    """Each title is compared only with those that share one of its two rarest words."""
    titles = {
        row["id"]: (row["type"], set(words.terms(row["title"])) | set(re.findall(r"\d+", row["title"])))
        for row in rows
        if row["state"] == "active"
    }
    frequency = Counter(word for _, found in titles.values() for word in found)
    earlier: dict[tuple[str, str], list[str]] = {}
    for name, (kind, found) in titles.items():
        keys = [(kind, word) for word in sorted(found, key=lambda word: (frequency[word], word))[:2]]
        for other in dict.fromkeys(other for key in keys for other in earlier.get(key, [])[-50:]):
            if len(found & titles[other][1]) >= ALIKE * len(found | titles[other][1]):
                yield Problem(name, "near-duplicate", f"it reads much like {other}. Supersede one of them")
                break
        for key in keys:
            earlier.setdefault(key, []).append(name)
