"""Adding events to a history file that a person may have edited, and that a crash may have left half written.

An edit moves every byte after it, so an event is found again by its heading and not by its place.
"""

import codecs
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from shiftlog.system import files
from shiftlog.text.decoding import naming, sniff

_HEADING = re.compile(rb"\n## [^\n]*\n")
_BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass
class Block:
    """One event as it is written."""

    text: str
    number: int  # among the file's events with the same heading, from 1

    @property
    def heading(self) -> bytes:
        return self.text[: self.text.index("\n", 1) + 1].encode()


def read(path: Path) -> bytes:
    """The file's content. If an editor has left a byte order mark or CRLF, it is first saved without them."""
    with _open(path) as file:
        content = file.read()
    if content.startswith(_BOMS) or b"\r\n" in content:
        with naming(path):
            bom, encoding = sniff(content)
        # A lone CR stays: as a line end, it could make a heading of quoted text.
        content = content[len(bom) :].decode(encoding, "replace").replace("\r\n", "\n").encode()
        files.write(path, content)
    return content


def numbered(texts: list[str], content: bytes) -> list[Block]:
    """The blocks for events that are to follow `content`."""
    headings, blocks = Counter(_HEADING.findall(content)), [Block(text, 0) for text in texts]
    for block in blocks:
        headings[block.heading] += 1
        block.number = headings[block.heading]
    return blocks


def add(path: Path, title: str, blocks: list[Block]) -> int:
    """Append what the file lacks of its title and the blocks, and return its size."""
    content, start = read(path), title.encode()
    added = (start[len(content) :] if start.startswith(content) else b"") + _lacking(content, blocks)
    with _open(path) as file:
        return len(content) + file.write(added)


def _lacking(content: bytes, blocks: list[Block]) -> bytes:
    """The blocks after the last one that `content` has, less the part of them that a torn write left."""
    headings = Counter(_HEADING.findall(content))
    begun = max(
        (n for n, block in enumerate(blocks, 1) if headings[block.heading] >= block.number), default=0
    )
    rest = "".join(block.text for block in blocks[begun:]).encode()
    if begun:
        last = blocks[begun - 1]
        written, whole = content[content.rfind(last.heading) :], last.text.encode() + rest
        if whole.startswith(written):
            return whole[len(written) :]
    last_line = content[content.rfind(b"\n") :]
    return rest if last_line == b"\n" else rest.removeprefix(last_line)


def _open(path: Path) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    return open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b")
