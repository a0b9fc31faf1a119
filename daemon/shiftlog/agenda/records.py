"""An entry that changes an agenda. Format 1 is an ordinary entry, which ends in lines of this kind:

    ## 2026-10-05 15:40:12 +01:00 [dray (agenda)] Pay the three invoices
    (agenda 1) todo t7k3f
    (at) 2026-10-05T15:40:12.301+01:00
    (due) 2026-10-06T09:00:00.000+01:00

Only the last "(agenda 1)" line counts, so a text that has such lines stays text.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from shiftlog.notes import marks
from shiftlog.text.formatting import one_line

MARKER = "(agenda 1)"
END, ANSWER = "end", "answer"  # the kinds of record that are no item
ID = r"[optq][2-9a-z]{4}"
_HEADING = re.compile(rf"^{marks.OWN_HEADING.pattern}", re.MULTILINE)
_MARKER_LINE = re.compile(rf"{re.escape(MARKER)} (order|pin|todo|question|{END}|{ANSWER}) ({ID})\s*")
_FIELD = re.compile(r"\((\w+)\) (.*)")


@dataclass
class Record:
    kind: str
    id: str  # of its item; or of the one that it ends
    text: str
    at: float
    fields: list[tuple[str, str]] = field(default_factory=list)

    def get(self, name: str) -> str | None:
        return next((value for key, value in self.fields if key == name), None)

    def time(self, name: str) -> float | None:
        try:
            return datetime.fromisoformat(self.get(name) or "").timestamp()
        except (ValueError, OverflowError):
            return None

    def put(self, name: str, value: str | float | None, tz: tzinfo) -> None:
        if isinstance(value, float | int):
            value = datetime.fromtimestamp(value, tz).isoformat(timespec="milliseconds")
        if value:
            self.fields.append((name, one_line(value)))

    @property
    def marker_line(self) -> str:
        return f"{MARKER} {self.kind} {self.id}"

    def as_text(self) -> str:
        return "\n".join([self.text, self.marker_line, *(f"({name}) {value}" for name, value in self.fields)])


def parse(text: str) -> Iterator[Record]:
    """The records in a file. Only the entries that have one are looked at, so long notes cost little."""
    end = 0
    while (found := text.find(f"\n{MARKER} ", end)) >= 0:
        start = text.rfind("\n## ", 0, found) + 1
        following = _HEADING.search(text, found)
        end = following.start() if following else len(text)
        while start and not _HEADING.match(text, start):  # a heading in a code fence
            start = text.rfind("\n## ", 0, start - 1) + 1
        if (heading := _HEADING.match(text, start)) and (at := marks.time_in(heading[0])):
            title, *body = text[heading.end() : end].split("\n")
            if record := of_entry("\n".join([title, *marks.unescaped(body)]), at):
                yield record


def of_entry(text: str, at: float) -> Record | None:
    """The record that an entry's text is, if it is one."""
    lines = text.split("\n")
    for number in range(len(lines) - 1, 0, -1):
        if marker := _MARKER_LINE.fullmatch(lines[number]):
            # Notes in an old encoding have &#1234; for a letter that it lacks.
            rest = (re.sub(r"&#\d+;", lambda code: html.unescape(code[0]), line) for line in lines[number:])
            fields = [(found[1], found[2].strip()) for line in rest if (found := _FIELD.fullmatch(line))]
            record = Record(marker[1], marker[2], "\n".join(lines[:number]).strip(), at, fields)
            record.at = record.time("at") or at
            return record
    return None
