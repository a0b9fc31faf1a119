"""Adding entries, handover lines and receipts."""

import re
from datetime import tzinfo
from pathlib import Path

from shiftlog import clock, text
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.notes import file, marks

ENTRY_LIMIT = 1_000_000
FOUND_LIMIT = 2000


def add_entry(path: Path, author: str, said: str, at: float, tz: tzinfo) -> None:
    file.append(path, entry_text(author, said, at, tz))


def entry_text(author: str, said: str, at: float, tz: tzinfo) -> str:
    author = re.sub(r"[\[\]]", "", text.one_line(author, 80))
    if author.lower() in ("", "shiftlog"):
        raise UsageError(f'"{author}" cannot be the author of an entry.')
    if len(said) > ENTRY_LIMIT:
        raise UsageError(f"that is longer than the limit of {ENTRY_LIMIT:,} characters. Nothing was written.")
    title, *body = text.printable(said).strip().split("\n")
    if not title:
        raise UsageError("there is no text. Say what is done, what is not, and whom you are waiting on.")
    return "\n".join([f"## {clock.stamp(at, tz)} [{author}] {title}", *escaped(body), ""])


def mark_handover(path: Path, outcome: str, code: str, at: float, tz: tzinfo) -> None:
    """Safe to repeat: one line for each code."""
    ending = f"Pick-up code: {code}"
    file.append(path, f"## {clock.stamp(at, tz)} [shiftlog] {outcome}. {ending}\n", unless_present=ending)


def sign(path: Path, author: str, code: str, found: str, at: float, tz: tzinfo) -> None:
    expected = marks.latest_code(file.read(path).text)
    if expected is None:
        raise ShiftlogError(f"{path} has no pick-up code, so there is nothing to sign for.")
    if code.strip(" .:`'\"").upper() != expected:
        raise ShiftlogError(
            f"that is not the pick-up code. Read {path} to its end: the last handover line has it."
        )
    said = text.one_line(found)
    if not said:
        raise UsageError("say what you found, in a sentence after the code.")
    if len(said) > FOUND_LIMIT:
        raise UsageError(
            f"a receipt takes at most {FOUND_LIMIT:,} characters. Put the rest in `shiftlog note`."
        )
    line = f"Picked up {clock.stamp(at, tz)} [{author}] code {expected}: {said}\n"
    file.rewrite(path, lambda raw: _on_top(raw, line))


def _on_top(raw: bytes, line: str) -> bytes:
    style, rows = file.split(raw)
    whole = "".join(rows)
    start = marks.front_matter_end(whole)
    before = "\n" if start and not whole[:start].endswith("\n") else ""
    after = "" if re.match(r"[\r\n]|Picked up ", whole[start:]) else "\n"
    return file.join(
        style, [whole[:start], style.encode(before + line + after).decode(style.encoding), whole[start:]]
    )


def escaped(body: list[str]) -> list[str]:
    """A line that could be taken for more than text gets a backslash. Whole code fences need none."""
    safe: set[int] = set()
    seen = [row.replace("\xa0", " ") for row in body]  # as the reader will see it
    if any("```" in row or "~~~" in row for row in body):
        from shiftlog.notes.outline import quoted

        spans = quoted(seen).items()
        if not any(marks.HEADING.match(row) for row in seen):
            safe = {
                n for first, last in spans if marks.FENCE.match(seen[first]) for n in range(first, last + 1)
            }
    return [
        f"\\{row}" if (n not in safe or row.startswith("\\")) and marks.could_mislead(row) else row
        for n, row in enumerate(body)
    ]
