"""Splitting a text into messages that a service will take."""

from bisect import bisect
from collections.abc import Callable


def in_utf16(text: str) -> int:
    """The length as most services count it, for which an emoji is two."""
    return len(text.encode("utf-16-le", "replace")) // 2


def split(text: str, limit: int, measure: Callable[[str], int] = in_utf16) -> list[str]:
    """The text in parts that measure at most `limit`, broken at a line end or a space where one is near."""
    parts = []
    while measure(text[: limit + 1]) > limit:
        most = max(1, bisect(range(1, limit + 1), limit, key=lambda length: measure(text[:length])))
        end = next((at + 1 for mark in "\n " if (at := text.rfind(mark, most // 2, most)) > 0), most)
        parts.append(text[:end].removesuffix("\n"))
        text = text[end:]
    return [*parts, text] if text or not parts else parts
