"""Did the new chat sign?"""

import re
from collections.abc import Collection
from typing import NamedTuple

from shiftlog.notes import marks
from shiftlog.notes.reader import Notes
from shiftlog.text import one_line


class Signed(NamedTuple):
    verified: bool
    found: str


def find(notes: Notes, code: str, earlier: Collection[str]) -> Signed | None:
    """The best receipt among those that were not there when `code` was written."""
    fresh = [receipt.text for receipt in notes.receipts if receipt.key not in earlier]
    with_code = [
        line for line in fresh if re.search(rf"(?<![a-z0-9]){code}(?![a-z0-9])", line, re.IGNORECASE)
    ]
    if not fresh:
        return None
    line = (with_code or fresh)[0]
    said = re.sub(rf"^Picked up {marks.STAMP} \[.*?\] code \w+: ", "", line)
    return Signed(bool(with_code), one_line(re.sub(f"(?i){code}", "(code)", said), 2000))
