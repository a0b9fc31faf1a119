"""Taking the pin off an entry, so that it is archived like any other."""

from datetime import tzinfo
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.notes import days, file, marks
from shiftlog.notes.reading import reader
from shiftlog.notes.reading.reader import Entry
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line

_NAMED_LIMIT = 10


def unpin(path: Path, words: str, tz: tzinfo) -> str:
    """Unpin the one pinned entry that has `words` in it, and return its first line."""
    chosen: list[Entry] = []
    if path.is_dir():
        path = _file_with(path, words)

    def change(raw: bytes) -> bytes:
        entries = reader.parse(decode(raw), tz, path.stat().st_mtime, path.name).entries
        pinned = [entry for entry in entries if entry.is_pinned]
        chosen[:] = [
            entry for entry in pinned if one_line(words).casefold() in one_line(entry.text).casefold()
        ]
        if len({entry.text for entry in chosen}) != 1:
            problem = "several pinned entries have" if chosen else "no pinned entry has"
            named = "".join(f"\n  {one_line(entry.text, 70)}" for entry in (chosen or pinned)[:_NAMED_LIMIT])
            raise ShiftlogError(f"{problem} that text, so nothing was changed.{named}")
        style, rows = file.split(raw)
        pins = {
            number
            for entry in chosen
            for number, row in enumerate(rows[entry.line : entry.end], entry.line)
            if row.strip() == marks.PIN
        }
        return file.join(style, [row for number, row in enumerate(rows) if number not in pins])

    file.rewrite(path, change)
    return one_line(chosen[0].text.partition("\n")[0], 70)


def _file_with(folder: Path, words: str) -> Path:
    """The one daily file that has both a pin and `words`."""
    contents = {path: file.read(path).text for path in days.every_file(folder)}
    wanted = one_line(words).casefold()
    found = [
        path
        for path, content in contents.items()
        if marks.PIN in content and wanted in one_line(content).casefold()
    ]
    if len(found) != 1:
        problem = "several days with pinned entries have" if found else "no pinned entry has"
        raise ShiftlogError(f"{problem} that text, so nothing was changed.")
    return found[0]
