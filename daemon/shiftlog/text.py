"""Turning bytes into text, and text into something safe and short enough to show."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
# Controls, and the invisible characters that can hide or reorder text.
_UNSEEN = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"


def sniff(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding that a text file was saved in."""
    for bom, encoding in _BOMS:
        if raw.startswith(bom):
            return bom, encoding
    head = raw[:2000]
    for start, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[start::2].count(0) > len(head) / 4 > 4 * head[1 - start :: 2].count(0):
            return b"", encoding
    try:
        raw.decode("utf-8")
    except UnicodeDecodeError:
        # One stray byte does not turn a UTF-8 file into a Windows one.
        if raw.decode("utf-8", "ignore").isascii():
            return b"", "cp1252"
    return b"", "utf-8"


def decode(raw: bytes) -> str:
    """Text with plain line ends, whichever way the file was saved."""
    bom, encoding = sniff(raw)
    return raw[len(bom) :].decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Without anything that a terminal would act on. Tabs and line ends stay."""
    text = text.encode("utf-8", "replace").decode("utf-8")
    text = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text)
    return re.sub(_UNSEEN, "", re.sub(_ESCAPES, "", text))


def one_line(text: str, most: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if most is None or len(line) <= most else line[: most - 1] + "…"


def size(text: str) -> int:
    return len(text.encode("utf-8"))


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
