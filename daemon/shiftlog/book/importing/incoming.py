"""A record on its way in from another tool."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shiftlog.book.record import CONFIDENCES
from shiftlog.errors import ShiftlogError
from shiftlog.notes import file

SIZE_LIMIT = 50_000_000
# Keys that mean something here. Another tool's key of the same name is kept under "original_".
_OURS = re.compile(
    r"format|id|type|title|state|links|imported|guarded|pinned|withdrawn|triggers|document|created|closed|reason"
    r"|stage|confidence|review_by|assessment|reviews|accepted|plans|original|premises"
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
