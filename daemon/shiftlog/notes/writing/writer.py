"""Adding entries, handover lines and receipts."""

import re
from datetime import tzinfo
from pathlib import Path

from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.masking.masker import mask
from shiftlog.notes import days, fences, file, marks
from shiftlog.text.formatting import one_line, printable
from shiftlog.times import local_time

ENTRY_LIMIT = 1_000_000
FOUND_LIMIT = 2000
_AUTHOR_LIMIT = 80  # the longest that marks.OWN_HEADING matches


def add_entry(path: Path, author: str, text: str, at: float, tz: tzinfo) -> None:
    file.append(days.file_for(path, at, tz), entry_text(author, text, at, tz))


def add_recovered_entry(path: Path, agent: str, text: str, ended_at: float, tz: tzinfo) -> None:
    """Add an entry that a copy of a chat wrote after the chat ended.

    Safe to repeat, since the entry is stamped with the time of that end.
    """
    body = "\n".join(line for line in text.split("\n") if line.strip() != marks.PIN)
    entry = entry_text(agent + marks.RECOVERED, f"{marks.RECOVERED_TITLE}\n{body}", ended_at, tz)
    file.append(days.file_for(path, ended_at, tz), entry, unless_present=entry.partition("\n")[0])


def entry_text(author: str, text: str, at: float, tz: tzinfo) -> str:
    """An entry as it goes in the file: a stamped heading with the first line of `text`, then the rest."""
    author = re.sub(r"[\[\]]", "", one_line(author, _AUTHOR_LIMIT))
    if author.lower() in ("", "shiftlog"):
        raise UsageError(f'"{author}" cannot be the author of an entry.')
    if len(text) > ENTRY_LIMIT:
        raise UsageError(f"that is longer than the limit of {ENTRY_LIMIT:,} characters. Nothing was written.")
    title, *body = mask(printable(text)).strip().split("\n")
    if not title:
        raise UsageError("there is no text. Say what is done, what is not, and whom you are waiting on.")
    return "\n".join([f"## {local_time.stamp(at, tz)} [{author}] {title}", *escaped(body), ""])


def mark_handover(path: Path, outcome: str, code: str, at: float, tz: tzinfo) -> None:
    """Append a handover line. It is safe to repeat, since a code that is there is not written again."""
    ending = f"Pick-up code: {code}"
    line = f"## {local_time.stamp(at, tz)} [shiftlog] {outcome}. {ending}\n"
    file.append(days.file_for(path, at, tz), line, unless_present=ending)


def sign(path: Path, author: str, code: str, found: str, at: float, tz: tzinfo) -> None:
    """Put a receipt at the top of the notes, if `code` is that of the last handover line."""
    latest_files = reversed(days.so_far(path, at, tz)[-days.RECENT :])
    expected = next(filter(None, (marks.latest_code(file.read(each).text) for each in latest_files)), None)
    if expected is None:
        raise ShiftlogError(f"{path} has no pick-up code, so there is nothing to sign for.")
    if code.strip(" .:`'\"").upper() != expected:
        raise ShiftlogError(
            f"that is not the pick-up code. Read {days.in_words(path)} to the end: the last "
            "handover line has it."
        )
    text = one_line(mask(found))
    if not text:
        raise UsageError("say what you found, in a sentence after the code.")
    if len(text) > FOUND_LIMIT:
        raise UsageError(
            f"a receipt takes at most {FOUND_LIMIT:,} characters. Put the rest in `shiftlog note`."
        )
    line = f"Picked up {local_time.stamp(at, tz)} [{author}] code {expected}: {text}\n"
    todays = days.file_for(path, at, tz)
    if not todays.exists():  # midnight has passed since the handover line
        todays.parent.mkdir(parents=True, exist_ok=True)
        todays.touch()
    file.rewrite(todays, lambda raw: _with_receipt(raw, line))


def _with_receipt(raw: bytes, line: str) -> bytes:
    """The file with `line` just below any front matter, and a blank line between receipts and the rest."""
    style, rows = file.split(raw)
    content = "".join(rows)
    start = marks.front_matter_end(content)
    front_matter, rest = content[:start], content[start:]
    if front_matter and not front_matter.endswith("\n"):
        line = "\n" + line
    if not re.match(r"[\r\n]|Picked up ", rest):
        line += "\n"
    return file.join(style, [front_matter, style.encode(line).decode(style.encoding), rest])


def escaped(body: list[str]) -> list[str]:
    """The lines, with a backslash before each that could be taken for more than text.

    Lines in a closed code fence need none, unless they begin with one that the reader would take off.
    """
    fenced = _fenced_lines(body)
    return [
        f"\\{row}" if (n not in fenced or row.startswith("\\")) and marks.could_mislead(row) else row
        for n, row in enumerate(body)
    ]


def _fenced_lines(body: list[str]) -> set[int]:
    """The lines that the reader is sure to pass over as code."""
    if not any("```" in row or "~~~" in row for row in body):
        return set()
    rows = [row.replace("\xa0", " ") for row in body]  # as the reader will see them
    if any(marks.OWN_HEADING.match(row) for row in rows):  # the reader may end a fence at such a heading
        return set()
    spans = [(first, last) for first, last in fences.quoted(rows).items() if marks.FENCE.match(rows[first])]
    return {n for first, last in spans for n in range(first, last + 1)}
