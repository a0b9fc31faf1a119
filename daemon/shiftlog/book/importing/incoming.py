"""A record on its way in from another tool."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import CONFIDENCES
from shiftlog.errors import ShiftlogError
from shiftlog.notes import file, outline, writer
from shiftlog.text import one_line, printable

SIZE_LIMIT = 50_000_000
FILE_LIMIT = 100_000
# Keys that mean something here. Another tool's key of the same name is kept under "original_".
_OURS = re.compile(
    r"format|id|type|title|state|links|imported|guarded|pinned|withdrawn|triggers|document|created|closed|reason"
    r"|stage|confidence|review_by|assessment|reviews|accepted|plan|editors|original|premises"
)


@dataclass
class Incoming:
    id: str
    type: str
    title: str
    state: str = "active"
    body: str = ""
    log: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    links: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def put(self, **fields: Any) -> None:
        self.fields |= {name: value for name, value in fields.items() if value not in (None, "", [])}

    def keep(self, unknown: dict[str, Any]) -> None:
        for name, value in unknown.items():
            self.fields[f"original_{name}" if _OURS.fullmatch(name) or name in self.fields else name] = value

    def put_confidence(self, given: Any) -> None:
        word = {"moderate": "medium", "med": "medium"}.get(str(given).lower(), str(given).lower())
        if word in CONFIDENCES:
            self.put(confidence=word)
        elif given not in (None, ""):
            self.keep({"confidence": given})
            self.warnings.append(
                f'confidence "{given}" is not low, medium or high; kept as original_confidence'
            )


def read(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise ShiftlogError(f"{path} is larger than the limit of {SIZE_LIMIT // 10**6} MB.")
    return file.read(path).text


def files_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        found += [Path(parent, name) for name in names if name not in (".gitkeep", ".DS_Store")]
        if len(found) > FILE_LIMIT:
            raise ShiftlogError(f"{folder} has more than the limit of {FILE_LIMIT:,} files.")
    return sorted(found)


def sections(content: str) -> list[tuple[str, str]]:
    """Split at each ## heading outside a code fence. The first has no title."""
    rows = content.split("\n")
    fenced = {number for first, last in outline.quoted(rows).items() for number in range(first, last + 1)}
    found: list[tuple[str, list[str]]] = [("", [])]
    for number, row in enumerate(rows):
        if row.startswith("## ") and number not in fenced:
            found.append((row[3:].strip(), []))
        else:
            found[-1][1].append(row)
    return [(title, "\n".join(lines)) for title, lines in found]


def items(text: str) -> list[str]:
    """Each top-level bullet with what hangs under it, and any text before the first."""
    parts = re.split(r"(?m)^(?:[-*+]|\d+[.)]) +", text)
    return [part.strip() for part in parts if re.sub(r"(?s)<!--.*?-->|[\W_]", "", part)]


def from_text(kind: str, text: str, prefix: str) -> Incoming:
    """For an item with no id of its own. Its first line names it, so it is known again at the next import."""
    first = text.partition("\n")[0].replace("**", "")
    name = slug(first, 60) or f"{crc32(first.encode()):08x}"
    return Incoming(
        f"{prefix}-{name}", kind, one_line(first, 200), body="" if text == one_line(first, 200) else text
    )


def entry(day: str, author: str, text: str) -> str:
    """A log entry with a date and no time."""
    title, *body = printable(text).strip().split("\n")
    return "\n".join([f"## {day} [{one_line(author)}] {title}".rstrip(), *writer.escaped(body), ""])
