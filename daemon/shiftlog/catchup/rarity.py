"""How unusual a line is within one shift. That is what a seed goes by when it cannot hold everything.

It knows no language and no keywords. Words with digits in them are passed over, so that lines that differ
only in a count, a time or a hash are the same line.
"""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")


class Rarity:
    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        """Each text is the lines or sentences of one event."""
        self._shapes: dict[str, tuple[str, ...]] = {}
        self._lines_with = Counter[str]()
        for lines in texts:
            for line in lines:
                self._lines_with.update(set(self.shape(line)))

    def shape(self, line: str) -> tuple[str, ...]:
        """A line's words. Lines of one shape say the same kind of thing."""
        if line not in self._shapes:
            self._shapes[line] = tuple(_WORD.findall(line.lower()))
        return self._shapes[line]

    def of(self, line: str, words: int = 3) -> float:
        """A line's rarity, from 0 to 1. It is 1 if the line has `words` words that no other line has."""
        rarest = sorted([self._lines_with[word] or 1 for word in set(self.shape(line))])[:words]
        return float(sum(lines**-0.5 for lines in rarest) / words)


def sentences(text: str) -> list[str]:
    return [
        part.strip()
        for part in re.split(r"(?<=[^\d\s][.!?])\s+|(?<=\d\d[.!?])\s+|(?<=[。！？])|\n", text)
        if part.strip()
    ]
