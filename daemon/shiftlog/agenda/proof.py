"""Finding a chat's quote in the owner's words. This is pure.

A true quote can mislead, as "pay Acme" does from "do not pay Acme". So a proof is never the quote: it is the
message, or of a long one the quote's whole sentences with one more on each side.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shiftlog.messages.owners_words import Said
from shiftlog.text.formatting import CUT, one_line

WHOLE_UP_TO = 600  # characters of a message
_SHORTEST, _SHORTEST_UNSPACED = 8, 4  # characters; the latter in scripts such as Chinese
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^\sa-z])|(?<=[。！？])|\n\s*\n")
_ALIKE = {"'": "['‘’]", '"': '["“”]', "‘": "['‘’]", "’": "['‘’]", "“": '["“”]', "”": '["“”]', " ": r"\s+"}
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


class Proof(NamedTuple):
    at: float  # when the owner said it
    words: str


def is_long_enough(quote: str) -> bool:
    bare = _bare(quote)
    if _UNSPACED.search(bare):
        return len(bare) >= _SHORTEST_UNSPACED
    return len(bare) >= _SHORTEST and " " in bare


def find(quote: str, said: Sequence[Said], at: float | None = None) -> Proof | None:
    """The latest message that has the quote as whole words, in any case; with `at`, only of that time."""
    if not is_long_enough(quote):
        return None
    pattern = "".join(_ALIKE.get(letter) or re.escape(letter) for letter in _bare(quote))
    wanted = re.compile(f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])", re.IGNORECASE)
    for message in sorted(said, reverse=True):
        if (at is None or abs(message.at - at) < 0.002) and (places := list(wanted.finditer(message.text))):
            return Proof(message.at, _around(message.text, places[0].start(), places[-1].end()))
    return None


def _bare(quote: str) -> str:
    """A quote without the marks around it, and the backslash that a seed puts before an at sign."""
    return one_line(quote).replace("\\@", "@").strip(" .,;:!?\"'“”‘’。|>")


def _around(text: str, start: int, end: int) -> str:
    if len(text) <= WHOLE_UP_TO:
        return text
    breaks = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    first = [place for place in breaks if place <= start][-2:][0]
    last = [place for place in breaks if place >= end][:2][-1]
    return f"{CUT} " * (first > 0) + text[first:last].strip() + f" {CUT}" * (last < len(text))
