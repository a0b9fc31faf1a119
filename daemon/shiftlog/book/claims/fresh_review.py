"""A review by a chat that has seen nothing but the frozen candidate, its evidence and the guide."""

import json
import re
from pathlib import Path
from typing import Any

from shiftlog import data, text
from shiftlog.book.cache import search
from shiftlog.book.notebook import Notebook
from shiftlog.book.records import sources
from shiftlog.book.records.record import Record
from shiftlog.errors import ShiftlogError
from shiftlog.notes import file
from shiftlog.notes.quoting import defuse

ORIGINAL_LIMIT = 100_000  # bytes of each source
PACKET_LIMIT = 600_000


def packet(book: Notebook, found: Record) -> str:
    """No log, no earlier review and no author's name: nothing to defer to."""
    evidence = []
    for _, target in found.links("relies-on"):
        row, premise = book.row(target), book.get(target)
        evidence.append(_claim(premise) | {"standing": search.label(book.db, row)})
        if premise.type == "source":
            evidence[-1]["original"] = _original(book, premise)
    replaces = [_claim(book.get(target)) for _, target in found.links("supersedes")]
    guide = file.read(Path(book.place.folder, "GUIDE.md")).text
    parts = {"candidate": _claim(found), "evidence": evidence, "it_would_replace": replaces, "guide": guide}
    # JSON, so that no text in it can pass for the end of the material.
    material = defuse(json.dumps(parts, indent=1, ensure_ascii=False, default=str))
    if text.size(material) > PACKET_LIMIT:
        raise ShiftlogError(f"with its evidence it is larger than the limit of {PACKET_LIMIT:,} bytes.")
    return data.message("review", material=material)


def verdict(answer: str) -> tuple[str, str]:
    """Exactly one verdict, on the last line, after some reasons. Anything else is no verdict."""
    reasons, _, last = answer.strip().rpartition("\n")
    given = re.fullmatch(r"[\s*_`#]*verdict[*_`]*:[\s*_`]*(accept|reject)[\s.*_`]*", last, re.IGNORECASE)
    if not given or not reasons.strip() or re.search(r"(?i)verdict\W*:\W*(accept|reject)", reasons):
        said = f'It said: "{text.one_line(answer, 300)}"' if answer.strip() else "It said nothing."
        raise ShiftlogError(
            f"the reviewer gave no clear verdict with reasons, so no review was recorded. {said}"
        )
    return given[1].lower(), reasons.strip()


def _claim(found: Record) -> dict[str, Any]:
    said: dict[str, Any] = {
        name: found.meta[name] for name in ("confidence", "assessment") if name in found.meta
    }
    return {"id": found.id, "type": found.type, "title": found.title, "body": found.body, **said}


def _original(book: Notebook, source: Record) -> str:
    original = source.meta.get("original")
    path = sources.location(book.place, source.audience, original)
    if not isinstance(original, dict) or not original.get("copy") or path.is_symlink() or not path.is_file():
        return "(Not shown: only a reference to it is kept.)"
    with open(path, "rb") as opened:
        raw = opened.read(ORIGINAL_LIMIT + 1)
    content = text.decode(raw[:ORIGINAL_LIMIT])
    if "\0" in content:
        return "(Not shown: it is not text.)"
    if len(raw) > ORIGINAL_LIMIT:
        content += f"\n(Only its first {ORIGINAL_LIMIT:,} bytes are shown.)"
    return content
