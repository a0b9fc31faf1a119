"""Splitting a Markdown page into its sections, and a section into its list items."""

import re
from typing import NamedTuple

from shiftlog.notes import outline

BULLET = r"(?m)^(?:[-*+]|\d+[.)]) +"


class PageSection(NamedTuple):
    title: str
    text: str


def sections(content: str) -> list[PageSection]:
    """Split a page at each ## heading outside a code fence. The first section has no title."""
    lines = content.split("\n")
    fenced = {number for first, last in outline.quoted(lines).items() for number in range(first, last + 1)}
    group_lines: list[str] = []
    groups = [("", group_lines)]
    for number, line in enumerate(lines):
        if line.startswith("## ") and number not in fenced:
            group_lines = []
            groups.append((line[3:].strip(), group_lines))
        else:
            group_lines.append(line)
    return [PageSection(title, "\n".join(body)) for title, body in groups]


def items(text: str) -> list[str]:
    """Each top-level bullet with what hangs under it, and any text before the first."""
    return [part.strip() for part in re.split(BULLET, text) if _has_words(part)]


def _has_words(text: str) -> bool:
    return bool(re.sub(r"(?s)<!--.*?-->|[\W_]", "", text))
