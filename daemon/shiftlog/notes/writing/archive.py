"""Moving old entries, whole, to a file for each month. Undated text stays where it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog.notes import file, marks
from shiftlog.notes.reading import reader
from shiftlog.notes.reading.reader import Entry, Notes
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import size

POINTER = "Older entries have moved to "
_KEEP = 0.75  # of the budget, so that the next day's notes fit too
_MOST_UTF8_BYTES = 3  # that one byte on disk can become, whatever the encoding
_FRONT_MATTER_ROWS = 2000  # how far down the end of the front matter is looked for


def folder(notes: Path) -> Path:
    return notes.with_name(f"{notes.stem}-archive")


def months(notes: Path) -> list[Path]:
    """The monthly files, oldest first."""
    return sorted(folder(notes).glob("[0-9]*.md"))


@dataclass
class ArchivePlan:
    """What would move to the archive."""

    entries: list[Entry] = field(default_factory=list)
    marks: int = 0  # receipts and handover lines
    lines: set[int] = field(default_factory=set)  # to take out of the notes
    by_month: dict[str, list[str]] = field(default_factory=dict)  # the text to add to each month's file


class _Movable(NamedTuple):
    at: float
    line: int
    entry: Entry | None  # None for a receipt or a handover line


def plan(notes: Notes, budget: int, tz: tzinfo, now: float) -> ArchivePlan:
    """What to move, oldest first, to bring notes that are over `budget` bytes well under it."""
    moving = ArchivePlan()
    sizes = [size(row) + 1 for row in notes.rows]
    if sum(sizes) - 1 <= budget:  # the last row has no line end
        return moving
    excess = sum(sizes) - budget * _KEEP
    chosen = []
    for part in sorted(_movable_parts(notes, now), key=lambda part: (part.at, part.line)):
        if excess <= 0:
            break
        last = part.entry.end if part.entry else _end_of_mark(notes, part.line)
        moving.lines.update(range(part.line, last + 1))
        excess -= sum(sizes[part.line - 1 : last])
        chosen.append(part)
    moving.entries = [part.entry for part in chosen if part.entry]
    moving.marks = len(chosen) - len(moving.entries)

    previous: dict[str, Entry | None] = {}  # by month
    for at, line, entry in sorted(chosen, key=lambda part: part.line):
        month = f"{datetime.fromtimestamp(at, tz):%Y-%m}"
        block = standalone(notes, entry, previous.get(month)) if entry else f"{notes.rows[line - 1]}\n\n"
        moving.by_month.setdefault(month, []).append(block)
        previous[month] = entry

    # A day heading goes with the last of its entries. The file's title stays.
    needed = {entry.context for entry in notes.entries if entry.line not in moving.lines}
    for first, last in {entry.context for entry in moving.entries if entry.context} - needed:
        if first not in notes.anchors and not notes.rows[first - 1].startswith("# "):
            moving.lines.update(range(first, last + 1))
    return moving


def _movable_parts(notes: Notes, now: float) -> list[_Movable]:
    """The parts of the notes that may be archived. The newest entry, receipt and handover line stay.

    So do entries that are pinned or stamped in the future, and those that others need in order to be placed.
    """
    past = [entry for entry in notes.entries if entry.at <= now]
    newest = max(
        (entry for entry in reversed(past) if entry.is_first_hand),
        key=lambda entry: entry.at,
        default=None,
    )
    parts = [
        _Movable(entry.at, entry.line, entry)
        for entry in past
        if entry is not newest and not entry.is_pinned and entry.line not in notes.anchors
    ]
    older_marks = (*notes.receipts[1:], *notes.handovers[:-1])
    return parts + [_Movable(mark.at, mark.line, None) for mark in older_marks if mark.at]


def _end_of_mark(notes: Notes, line: int) -> int:
    """The last line of a receipt or a handover line. A heading takes the blank line under it along."""
    has_gap = line < len(notes.rows) - 1 and not notes.rows[line].strip()
    return line + 1 if has_gap and notes.rows[line - 1].startswith("#") else line


def standalone(notes: Notes, entry: Entry, previous: Entry | None) -> str:
    """An entry's lines, with its day heading and table header unless `previous` has brought them."""
    rows = []
    context = entry.context
    if context and not (previous and previous.context == context):
        rows += notes.rows[context.first - 1 : context.last]
    header_in_context = context and entry.header and context.first < entry.header <= context.last
    if entry.header and not header_in_context and not (previous and previous.header == entry.header):
        rows += ["", *notes.rows[entry.header - 1 : entry.header + 1]]
    return "\n".join([*rows, *notes.rows[entry.line - 1 : entry.end]]) + "\n"


def shrink(
    path: Path, budget: int, tz: tzinfo, now: float, parsed: Mapping[bytes, Notes] | None = None
) -> ArchivePlan:
    """Move what `plan` chooses to the archive, leave a pointer to it, and return what was moved.

    The archive is written first, so a crash between the two steps repeats text and loses none.
    `parsed` has content that has just been read, to save doing that again.
    """
    moved = ArchivePlan()

    def change(raw: bytes) -> bytes:
        nonlocal moved
        notes = (parsed or {}).get(raw) or reader.parse(decode(raw), tz, path.stat().st_mtime, path.name)
        moved = plan(notes, budget, tz, now)
        if not moved.lines:
            return raw
        for month, blocks in moved.by_month.items():
            batch = "".join(blocks).strip("\n") + "\n"
            target = folder(path) / f"{month}.md"
            if not file.read(target).text.endswith(batch):
                file.append(target, batch, like=path)
        style, rows = file.split(raw)
        kept = [row for number, row in enumerate(rows, 1) if number not in moved.lines]
        if not any(row.startswith(POINTER) for row in kept):
            pointer = f"{POINTER}{folder(path).name}/, a file for each month.{style.newline * 2}"
            kept.insert(_below_receipts(kept), pointer)
        return file.join(style, kept)

    if path.exists() and path.stat().st_size * _MOST_UTF8_BYTES > budget:
        file.rewrite(path, change)
    return moved


def _below_receipts(rows: list[str]) -> int:
    """The index of the first line that is not front matter, a receipt or blank."""
    head = "".join(rows[:_FRONT_MATTER_ROWS])
    index = head.count("\n", 0, marks.front_matter_end(head))
    while index < len(rows) and (not rows[index].strip() or marks.RECEIPT.match(rows[index])):
        index += 1
    return index
