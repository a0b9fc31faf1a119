"""From the text of a notes file to its entries and receipts."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo
from hashlib import blake2b

from shiftlog.notes import marks, stamps


@dataclass(slots=True)
class Entry:
    at: float  # as stamped
    precision: str
    line: int
    text: str
    author: str | None
    key: str  # the same for as long as its first line is


@dataclass(slots=True)
class Receipt:
    line: int
    text: str
    key: str


@dataclass
class Notes:
    entries: list[Entry] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    blank: bool = True


def parse(text: str, tz: tzinfo) -> Notes:
    notes = Notes(blank=not text.strip())
    repeats: Counter[str] = Counter()

    def key(line: str) -> str:
        repeats[line] += 1
        return blake2b(f"{repeats[line]} {line}".encode(), digest_size=8).hexdigest()

    start = marks.front_matter_end(text)
    bodies: list[list[str]] = []
    inside = False
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1):
        ours = marks.HEADING.match(line)
        if ours and ours[2] == "shiftlog":
            inside = False
        elif stamped := stamps.read(line, tz):
            notes.entries.append(
                Entry(stamped[0], stamped[1], number, "", ours[2] if ours else None, key(line))
            )
            bodies.append([line[ours.end() :] if ours else stamped[2]])
            inside = True
        elif inside:
            bodies[-1].append(line.removeprefix("\\"))
        elif marks.RECEIPT.match(line):
            notes.receipts.append(Receipt(number, line, key(line)))
    for entry, body in zip(notes.entries, bodies, strict=True):
        entry.text = "\n".join(body).strip()
    if not notes.entries and not notes.blank:
        notes.warnings.append("No entry in this file has a time that can be placed.")
    return notes
