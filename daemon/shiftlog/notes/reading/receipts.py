"""Finding the receipt with which a new chat signed for its notes."""

import re
from collections.abc import Collection
from typing import NamedTuple

from shiftlog.notes import marks
from shiftlog.notes.reading.reader import Notes
from shiftlog.text.formatting import one_line

_FOUND_LIMIT = 2000  # characters; a receipt that was typed by hand may be of any length


class Signed(NamedTuple):
    verified: bool  # it has the right code
    found: str  # what the chat says it found, without the code


def find(notes: Notes, code: str, earlier: Collection[str]) -> Signed | None:
    """The first new receipt that has `code`, or else the first new one.

    `earlier` holds the keys of the receipts that were already there when `code` was written.
    """
    new = [receipt.text for receipt in notes.receipts if receipt.key not in earlier]
    if not new:
        return None
    with_code = [line for line in new if re.search(rf"(?<![a-z0-9]){code}(?![a-z0-9])", line, re.IGNORECASE)]
    line = (with_code or new)[0]
    text = re.sub(rf"^Picked up {marks.STAMP} \[.*?\] code \w+: ", "", line)
    return Signed(bool(with_code), one_line(re.sub(f"(?i){code}", "(code)", text), _FOUND_LIMIT))
