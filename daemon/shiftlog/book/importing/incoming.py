"""A record on its way in from another tool."""

import re
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from shiftlog.book.records.ids import slug
from shiftlog.book.records.record import CONFIDENCES, OWN_KEYS, Link
from shiftlog.notes.stamps import stamps
from shiftlog.notes.writing import writer
from shiftlog.text.formatting import one_line, printable

# Keys that mean something here. Another tool's key of the same name is kept under "original_".
_RESERVED_KEYS = OWN_KEYS - {"by", "owner", "tags", "hold"}  # those four mean the same in any tool
_WAITING_STATUS = re.compile(
    r"(?i)\W*(on[ -]hold|held|paused|blocked|waiting|parked|deferred|(in[ -])?review)\b"
)
_CONFIDENCE_SYNONYMS = {"moderate": "medium", "med": "medium"}


@dataclass
class IncomingRecord:
    id: str
    type: str
    title: str
    state: str = "active"
    body: str = ""
    log: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # other keys of the front matter
    links: list[Link] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def set(self, **fields: Any) -> None:
        """Set fields that shiftlog knows. Empty values are skipped."""
        self.fields |= {key: value for key, value in fields.items() if value not in (None, "", [])}

    def keep_unknown(self, fields: dict[str, Any]) -> None:
        """Keep the other tool's own fields. A key that is reserved or taken gets "original_" before it."""
        for key, value in fields.items():
            clashes = key in _RESERVED_KEYS or key in self.fields
            self.fields[f"original_{key}" if clashes else key] = value

    def hold_if_waiting(self, status: str) -> None:
        """Put an open task on hold if the other tool's status says that it waits."""
        if self.type == "task" and self.state != "closed" and _WAITING_STATUS.match(status):
            self.fields.setdefault("hold", status)

    def set_confidence(self, value: Any) -> None:
        """Set the confidence if it is one of ours. Any other is kept as an unknown field, with a warning."""
        word = str(value).strip().lower()
        word = _CONFIDENCE_SYNONYMS.get(word, word)
        if word in CONFIDENCES:
            self.set(confidence=word)
        elif value not in (None, ""):
            self.keep_unknown({"confidence": value})
            self.warnings.append(
                f'confidence "{value}" is not low, medium or high; kept as original_confidence'
            )

    def settle_dates(self) -> None:
        """Write each date as 2026-03-04, since records are sorted by that text. Nothing is guessed."""
        for key in ("created", "closed"):
            written = self.fields.get(key)
            if not isinstance(written, str) or re.match(r"\d{4}-\d\d-\d\d", written):
                continue
            stamp = stamps.read(written.strip())
            days = stamp.dates if stamp else set()
            if len(days) == 1:
                self.keep_unknown({key: written})
                self.fields[key] = days.pop().isoformat()
            else:
                problem = "could be day first or month first" if days else "is not a whole date"
                self.warnings.append(
                    f'"{one_line(written, 40)}" {problem}, so it may sort wrongly. Write it like 2026-10-05'
                )


def from_text(record_type: str, text: str, id_prefix: str) -> IncomingRecord:
    """A record for an item with no id. The id is made from the first line, so the next import finds it."""
    first_line = text.partition("\n")[0].replace("**", "")
    name = slug(first_line, 60) or f"{crc32(first_line.encode()):08x}"
    title = one_line(first_line, 200)
    return IncomingRecord(f"{id_prefix}-{name}", record_type, title, body="" if text == title else text)


def log_entry(day: str, author: str, text: str) -> str:
    """A log entry with a date and no time."""
    title, *body = printable(text).strip().split("\n")
    return "\n".join([f"## {day} [{one_line(author)}] {title}".rstrip(), *writer.escaped(body), ""])
