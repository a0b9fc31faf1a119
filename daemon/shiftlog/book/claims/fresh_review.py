"""A review by a chat that has seen nothing but the candidate, its evidence and the guide."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog import bundled
from shiftlog.book.cache import evidence, standing
from shiftlog.book.claims import reviewing
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import sources
from shiftlog.book.records.record import Record
from shiftlog.errors import ShiftlogError
from shiftlog.notes import file
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line, size
from shiftlog.text.quoting import defuse

ORIGINAL_LIMIT = 100_000  # bytes of each source
MATERIAL_LIMIT = 600_000


class Reviewer(NamedTuple):
    name: str
    ask: Callable[[str], str]  # gives a prompt to a new chat, and returns its answer


class Opinion(NamedTuple):
    verdict: str
    reasons: str


def run(book: Notebook, name: str, reviewer: Reviewer) -> Opinion:
    """Ask for a review of a record, and store it.

    The write lock is not held while the reviewer thinks. If the record changes meanwhile, the review is
    refused.
    """
    record = book.get(name)
    _refuse_unless_reviewable(record)
    seen_hash = evidence.review_hash(book.db, record)
    opinion = _parse_answer(reviewer.ask(_prompt(book, record)))
    with book.writing():
        # A name of its own each time, so that asking again cannot undo a rejection.
        by = f"fresh {reviewer.name} {os.urandom(2).hex()}"
        reviewing.add_review(book, book.get(record.id), opinion.verdict, opinion.reasons, by, seen_hash)
    stored_reasons = book.get(name).meta["reviews"][-1]["reasons"]
    return Opinion(opinion.verdict, stored_reasons)


def _refuse_unless_reviewable(record: Record) -> None:
    if record.state == "closed" or (record.is_guarded and record.state == "active"):
        raise ShiftlogError(f"{record.id} is {record.state}")
    if record.is_guarded and "assessment" not in record.meta:
        raise ShiftlogError(f"{record.id} is {record.state}, and has no assessment yet.")


def _prompt(book: Notebook, record: Record) -> str:
    """What the reviewer is given. It has no log, earlier review or author's name to defer to."""
    parts = {
        "candidate": _describe(record),
        "evidence": [_describe_premise(book, target) for target in record.targets("relies-on")],
        "it_would_replace": [_describe(book.get(target)) for target in record.targets("supersedes")],
        "guide": file.read(Path(book.place.folder, "GUIDE.md")).text,
    }
    # JSON, so that no text in it can pass for the end of the material.
    material = defuse(json.dumps(parts, indent=1, ensure_ascii=False, default=str))
    if size(material) > MATERIAL_LIMIT:
        raise ShiftlogError(f"with its evidence it is larger than the limit of {MATERIAL_LIMIT:,} bytes.")
    return bundled.message("review", material=material)


def _parse_answer(answer: str) -> Opinion:
    """Read exactly one verdict, on the last line, after some reasons. Any other answer is refused."""
    reasons, _, last_line = answer.strip().rpartition("\n")
    match = re.fullmatch(r"[\s*_`#]*verdict[*_`]*:[\s*_`]*(accept|reject)[\s.*_`]*", last_line, re.IGNORECASE)
    if not match or not reasons.strip() or re.search(r"(?i)verdict\W*:\W*(accept|reject)", reasons):
        quoted = f'It said: "{one_line(answer, 300)}"' if answer.strip() else "It said nothing."
        raise ShiftlogError(
            f"the reviewer gave no clear verdict with reasons, so no review was recorded. {quoted}"
        )
    return Opinion(match[1].lower(), reasons.strip())


def _describe(record: Record) -> dict[str, Any]:
    judgement: dict[str, Any] = {
        key: record.meta[key] for key in ("confidence", "assessment") if key in record.meta
    }
    return {"id": record.id, "type": record.type, "title": record.title, "body": record.body, **judgement}


def _describe_premise(book: Notebook, premise_id: str) -> dict[str, Any]:
    row, premise = book.row(premise_id), book.get(premise_id)
    description = _describe(premise) | {"standing": standing.label(book.db, row)}
    if premise.type == "source":
        description["original"] = _original_text(book, premise)
    return description


def _original_text(book: Notebook, source: Record) -> str:
    original = source.get_table("original")
    path = sources.location(book.place, source.audience, original)
    if not original.get("copy") or path.is_symlink() or not path.is_file():
        return "(Not shown: only a reference to it is kept.)"
    with open(path, "rb") as stream:
        raw = stream.read(ORIGINAL_LIMIT + 1)
    content = decode(raw[:ORIGINAL_LIMIT])
    if "\0" in content:
        return "(Not shown: it is not text.)"
    if len(raw) > ORIGINAL_LIMIT:
        content += f"\n(Only its first {ORIGINAL_LIMIT:,} bytes are shown.)"
    return content
