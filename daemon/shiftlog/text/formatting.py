"""Making text safe and short enough to show."""

import re
import unicodedata

CUT = "[…]"  # stands where text has been left out
_UNDRAWN = ("Mn", "Mc", "Me", "Cf")  # Unicode's marks, and its characters that only format
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
# Controls, and the invisible characters that can hide or reorder text.
_INVISIBLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"


def printable(text: str) -> str:
    """The text without anything that a terminal would act on. Tabs and line ends stay."""
    text = text.encode("utf-8", "replace").decode("utf-8")
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text)
    return re.sub(_INVISIBLE, "", re.sub(_ESCAPES, "", text))


def one_line(text: str, most: int | None = None) -> str:
    """Printable text on one line, cut to `most` characters with an ellipsis."""
    line = " ".join(printable(text).split())
    return line if most is None or len(line) <= most else line[: most - 1] + "…"


def ends(text: str, most: int) -> str:
    """The start and the end of a text that is longer than `most` characters, and a mark between them."""
    if len(text) <= most:
        return text
    half = (most - len(CUT) - 2) // 2
    start, end = text[:half], text[len(text) - half :]
    if start.rfind("\n") > half * 0.8:  # whole lines, where that costs little
        start = start.rpartition("\n")[0]
    if 0 <= end.find("\n") < half * 0.2:
        end = end.partition("\n")[2]
    return f"{start}\n{CUT}\n{end}"


def squeezed(text: str) -> str:
    """The text without what wrapping and borders add, and the marks that a chat may draw in its own way."""
    letters = unicodedata.normalize("NFD", re.sub(r"[\s│┃|]", "", text))
    return "".join(letter for letter in letters if unicodedata.category(letter) not in _UNDRAWN)


def size(text: str) -> int:
    """The length in bytes, as UTF-8."""
    return len(text.encode("utf-8"))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 commit", "2,000 commits"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"
