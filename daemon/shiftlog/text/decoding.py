"""Turning a file's bytes into text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shiftlog.errors import ShiftlogError

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_GUESSED = ["utf_16_le", "utf_16_be", "cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5"]


class UnknownEncodingError(ShiftlogError):
    """Bytes that fit several encodings, or none."""


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name in the error, if the encoding of what is decoded inside cannot be told."""
    try:
        yield
    except UnknownEncodingError as error:
        raise ShiftlogError(f"{path}: {error}") from None


def sniff(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding that a text file was saved in.

    We write to these files too, so UTF-8 and Windows-1252 are not left to a guess: charset-normalizer takes
    "café" for Russian, and UTF-8 with one stray byte for no text at all.
    """
    for bom, encoding in _BOMS.items():
        if raw.startswith(bom):
            return bom, encoding
    if (head := raw[:2000]).count(0) <= len(head) / 4:
        text = raw.decode("utf-8", "surrogateescape")
        strays = len(text) - len(readable := raw.decode("utf-8", "ignore"))
        if strays <= len(readable) - len(readable.encode("ascii", "ignore")):
            return b"", "utf-8"
        raw = b"\n".join(line for line in raw.splitlines() if not line.isascii())
        words = b"".join(word for word in raw.split() if len(word) > 3 and not word.isascii())
        if 2 * len(words.decode("ascii", "ignore")) >= len(words):  # Western words are mostly ASCII
            return b"", "cp1252"
    from charset_normalizer import from_bytes  # `note` must start quickly, and few files come this far

    guesses = from_bytes(raw, cp_isolation=_GUESSED)
    best = [one for one in guesses if (one.chaos, one.coherence) == (guesses[0].chaos, guesses[0].coherence)]
    if len(best) != 1:
        raise UnknownEncodingError(
            "the text is not in UTF-8, and its encoding cannot be told. Save it as UTF-8."
        )
    return b"", best[0].encoding.replace("_", "-")


def decode(raw: bytes) -> str:
    """Text with plain line ends, whichever way the file was saved."""
    bom, encoding = sniff(raw)
    return raw[len(bom) :].decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
