"""Turning a file's bytes into text."""

import codecs

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UTF16_SAMPLE = 2000  # bytes


def sniff(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the encoding that a text file was saved in."""
    for bom, encoding in _BOMS:
        if raw.startswith(bom):
            return bom, encoding
    # With no mark, UTF-16 shows by its zeros: in Latin text, most high bytes and few low bytes are zero.
    head = raw[:_UTF16_SAMPLE]
    even, odd = head[0::2], head[1::2]
    for encoding, high_bytes, low_bytes in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high_bytes.count(0) > len(head) / 4 and low_bytes.count(0) < len(head) / 16:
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
