"""Splitting a Markdown page into its sections, and a section into its list items."""

import re
from collections.abc import Callable
from typing import NamedTuple

from shiftlog.notes import fences

BULLET = r"(?m)^(?:[-*+]|\d+[.)]) +"
# A line that only says that nothing has been written yet.
_PLACEHOLDER = re.compile(
    r"""(?imx) ^[-*_(\[ ]* (?:
        (?:none|nothing) (?:[ ](?:here|recorded))? (?:[ ]yet)? | tbd | n/a
      | no[ ](?:durable[ ]|user[ ]|operational[ ])*
        (?:context(?:[ ]routes)?|decisions|open[ ]loops|technical[ ]preferences|workstreams|rules)
        (?:[ ](?:has[ ]been|have[ ]been|is|are))? (?:[ ](?:ingested|recorded|adopted|defined))? (?:[ ]yet)?
      | this[ ]neutral[ ]scaffold[ ].*
    ) [.*_)\] ]* $"""
)
_SCAFFOLDING = re.compile(r"(?m)^#+ .*|^\|.*\n\|[-:| ]+$")  # a heading, or the head of a table


class PageSection(NamedTuple):
    title: str
    text: str


def sections(content: str) -> list[PageSection]:
    """Split a page at each ## heading outside a code fence. The first section has no title."""
    lines = content.split("\n")
    fenced = _fenced(lines)
    group_lines: list[str] = []
    groups = [("", group_lines)]
    for number, line in enumerate(lines):
        if line.startswith("## ") and number not in fenced:
            group_lines = []
            groups.append((line[3:].strip(), group_lines))
        else:
            group_lines.append(line)
    return [PageSection(title, "\n".join(body)) for title, body in groups]


def cut_out(content: str, is_wanted: Callable[[str], object]) -> tuple[list[PageSection], str]:
    """Take out what stands under each wanted heading, of any level. Returns that, and the rest of the page.

    Each heading below a wanted one begins a section with its title. The wanted heading's own has no title.
    """
    lines = content.split("\n")
    fenced = _fenced(lines)
    groups: list[tuple[str, list[str]]] = []
    rest: list[str] = []
    wanted_level = 0
    for number, line in enumerate(lines):
        heading = None if number in fenced else re.fullmatch(r"(#{1,6}) +(.*)", line)
        if heading and len(heading[1]) <= max(wanted_level, 2):  # a page's title does not span its sections
            wanted_level = 0
        if heading and wanted_level:
            groups.append((heading[2].strip(), []))
        elif heading and is_wanted(heading[2]):
            wanted_level = len(heading[1])
            groups.append(("", []))
        else:
            (groups[-1][1] if wanted_level else rest).append(line)
    return [PageSection(title, "\n".join(body)) for title, body in groups], "\n".join(rest)


def says_something(text: str) -> bool:
    """Whether the text has more than headings, comments, empty tables and placeholders."""
    return _has_words(_SCAFFOLDING.sub("", without_placeholders(text)))


def without_placeholders(text: str) -> str:
    return _PLACEHOLDER.sub("", text)


def items(text: str) -> list[str]:
    """Each top-level bullet with what hangs under it, and any text before the first."""
    return [part.strip() for part in re.split(BULLET, without_placeholders(text)) if _has_words(part)]


def _fenced(lines: list[str]) -> set[int]:
    return {number for first, last in fences.quoted(lines).items() for number in range(first, last + 1)}


def _has_words(text: str) -> bool:
    return bool(re.sub(r"(?s)<!--.*?-->|[\W_]", "", text))
