"""Reading only what has been added to the board, so that a long board costs no more than a short one.

A post that shiftlog wrote reads the same wherever the reading starts. One written by hand may take its date
from any line above it, so the whole board is read then.
"""

import re
from collections.abc import Iterator
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from shiftlog.board import posts
from shiftlog.board.posts import Post
from shiftlog.notes import file, marks

_SLICE = 200_000  # bytes that are parsed at a time, which bounds the memory
_HEADING = re.compile(rf"\n\n## ({marks.STAMP}) \[".encode())


class Bookmark(NamedTuple):
    offset: int = 0
    checksum: int = 0  # of all before it


class BoardNews:
    """The posts from a bookmark on, perhaps with some before it."""

    def __init__(self, path: Path, bookmark: Bookmark, tz: tzinfo, owner: str) -> None:
        self._content, self._name, self._tz, self._owner = file.read(path), path.name, tz, owner
        self._start = bookmark.offset if bookmark == self._bookmark_at(bookmark.offset) else 0

    def in_batches(self) -> Iterator[list[Post]]:
        raw, start = self._content.raw, self._start
        while start < len(raw):
            end = next(self._breaks(start + _SLICE), len(raw))
            batch = self._parse(text := raw[start:end].decode("utf-8-sig", "replace").replace("\r\n", "\n"))
            if "\ufffd" in text or "\0" in text or not all(post.author for post in batch):
                yield self._parse(self._content.text)
                return
            yield batch
            start = end

    def next_bookmark(self) -> Bookmark:
        """A place before the last post, which may still grow."""
        near_the_end = max(self._start, len(self._content.raw) - _SLICE)
        return self._bookmark_at(max(self._breaks(near_the_end), default=self._start))

    def _breaks(self, start: int) -> Iterator[int]:
        """The places where the stamp moves on. A key counts repeats, so no second may be split."""
        stamp = None
        for heading in _HEADING.finditer(self._content.raw, max(0, start - 2)):
            if stamp is not None and heading[1] > stamp:
                yield heading.start() + 2
            stamp = max(stamp or b"", heading[1])

    def _bookmark_at(self, offset: int) -> Bookmark:
        return Bookmark(offset, crc32(memoryview(self._content.raw)[:offset]))

    def _parse(self, text: str) -> list[Post]:
        return posts.parse(text, self._content.modified_at or 0.0, self._name, self._tz, self._owner)
