"""Every version of one file that was seen, and the entries that vanished from it."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from shiftlog.notes import file
from shiftlog.notes.reading import reader
from shiftlog.notes.reading.reader import Entry, Notes
from shiftlog.notes.writing import archive
from shiftlog.system import files
from shiftlog.text.decoding import decode
from shiftlog.times.clock import Clock

VERSIONS_KEPT = 200
BYTES_KEPT = 100_000_000


class Selection(NamedTuple):
    """Some entries, with the file that they were read from."""

    source: Notes
    entries: list[Entry]

    def as_text(self) -> str:
        blocks = (
            archive.standalone(self.source, entry, previous)
            for previous, entry in zip([None, *self.entries], self.entries, strict=False)
        )
        return "".join(blocks).strip("\n") + "\n"

    def not_in(self, contents: Iterable[bytes]) -> "Selection":
        """This selection without the entries that stand, whole, in one of these files."""
        wanted = self.entries
        for raw in contents:
            if not wanted:
                break
            rows, places = decode(raw).split("\n"), dict[str, list[int]]()
            for number, row in enumerate(rows):
                places.setdefault(row.rstrip(), []).append(number)
            wanted = [entry for entry in wanted if not self._take(entry, rows, places)]
        return Selection(self.source, wanted)

    def _take(self, entry: Entry, rows: list[str], places: dict[str, list[int]]) -> bool:
        """Whether `rows` have the entry. Each copy there stands for one entry only."""
        whole, own_rows = self.source.source(entry), self.source.rows
        if entry.context and own_rows[entry.context.first - 1].rstrip() not in places:
            return False
        candidates = places.get(own_rows[entry.line - 1].rstrip(), [])
        for index, start in enumerate(candidates):
            if "\n".join(rows[start : start + whole.count("\n") + 1]).rstrip() == whole:
                del candidates[index]
                return True
        return False


class FileVersions:
    def __init__(
        self, path: Path, folder: Path, tz: tzinfo, clock: Clock, label: str = "", kept: int = 0
    ) -> None:
        self._clock = clock
        """`folder` takes the copies. `label` is the name by which the reader dates the file."""
        self.path = path
        self.folder = folder
        self.lost_file = folder / "lost.md"
        self._tz, self._label, self._kept = tz, label or path.name, kept or VERSIONS_KEPT

    def versions(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.md"))

    def vanished(self, raw: bytes, now: Notes | None = None) -> Selection | None:
        """The entries that the latest snapshot has and `raw` lacks. `now` is `raw`, if already parsed."""
        versions = self.versions()
        before = versions[-1].read_bytes() if versions else b""
        if not before or before == raw:
            return None
        if before[3:] in raw and (now is None or now.entries):  # only added to, at either end
            return None
        old = self.parse(before, versions[-1].stat().st_mtime)
        missing = _missing(old, now or self.parse(raw))
        return Selection(old, missing) if missing else None

    def snapshot(self, raw: bytes) -> None:
        versions = self.versions()
        if raw == (versions[-1].read_bytes() if versions else b""):
            return
        number = int(versions[-1].name.partition("-")[0]) + 1 if versions else 1
        versions.append(
            self.folder
            / f"{number:08}-{datetime.fromtimestamp(self._clock.wall(), self._tz):%Y%m%dT%H%M%S}.md"
        )
        files.write(versions[-1], raw)
        total = 0
        for age, version in enumerate(reversed(versions)):
            total += version.stat().st_size
            if age >= self._kept or (total > BYTES_KEPT and age >= 2):
                version.unlink()

    def keep_lost(self, lost: Selection) -> None:
        if (fresh := lost.not_in([file.read(self.lost_file).raw])).entries:
            file.append(self.lost_file, fresh.as_text())

    def lost(self) -> Selection:
        """Every entry that was ever saved as lost, whether or not it has come back."""
        kept = self.parse(file.read(self.lost_file).raw)
        return Selection(kept, kept.entries)

    def lacks(self, selection: Selection, raw: bytes, *, allow_edits: bool = True) -> Selection:
        """Those of the entries that `raw`, a version of this file, does not have."""
        keys = {entry.key for entry in selection.entries}
        missing = _missing(selection.source, self.parse(raw), allow_edits=allow_edits)
        return Selection(selection.source, [entry for entry in missing if entry.key in keys])

    def put_in(self, choose: Callable[[bytes], Selection], *, as_newest: bool = False) -> int:
        """Insert the entries that `choose` finds lacking in the file. Returns how many."""
        if not choose(file.read(self.path).raw).entries:
            return 0
        added = 0

        def change(raw: bytes) -> bytes:
            nonlocal added
            selection = choose(raw)
            if not (added := len(selection.entries)):
                return raw
            style, rows = file.split(raw)
            place = (_place_for_newer if as_newest else _place_for_older)(self.parse(raw))
            before, after = rows[:place], rows[place:]
            if before and not before[-1].endswith(("\n", "\r")):
                before[-1] += style.newline
            block = ("\n" if before and before[-1].strip() else "") + selection.as_text() + "\n" * bool(after)
            return file.join(style, [*before, style.encode(block).decode(style.encoding), *after])

        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        file.rewrite(self.path, change)
        return added

    def parse(self, raw: bytes, written_by: float | None = None) -> Notes:
        return reader.parse(decode(raw), self._tz, written_by or self._clock.wall(), self._label)


def _missing(old: Notes, now: Notes, *, allow_edits: bool = True) -> list[Entry]:
    """The entries of `old` that `now` lacks.

    An entry is still there if its first line is, or if one at the same time reads much the same.
    """
    present = Counter(map(str.rstrip, now.rows))
    keys, old_keys = {entry.key for entry in now.entries}, {entry.key for entry in old.entries}
    edited: dict[float, list[str]] = {}
    for entry in now.entries if allow_edits else ():
        if entry.key not in old_keys:
            edited.setdefault(entry.at, []).append(entry.text[:500])
    missing = []
    for entry in sorted(old.entries, key=lambda entry: entry.key not in keys):
        first = old.rows[entry.line - 1].rstrip()
        present[first] -= 1
        alike = (
            SequenceMatcher(None, entry.text[:500], other).ratio() > 0.7
            for other in edited.get(entry.at, [])[:20]
        )
        if present[first] < 0 and not any(alike):
            missing.append(entry)
    return sorted(missing, key=lambda entry: entry.line)


def _place_for_older(notes: Notes) -> int:
    """Where to insert older entries, as the number of lines that should come before them."""
    entries = notes.entries
    if len(entries) > 1 and entries[0].at > entries[-1].at:  # newest first
        return entries[-1].end
    starts = [mark.line for mark in notes.handovers[:1]]
    starts += [min(entry.line, entry.header or entry.line, *entry.context or ()) for entry in entries[:1]]
    return min(starts, default=len(notes.rows) + 1) - 1


def _place_for_newer(notes: Notes) -> int:
    entries = notes.entries
    if len(entries) > 1 and entries[0].at > entries[-1].at:  # newest first
        return min(entries[0].line, entries[0].header or entries[0].line, *entries[0].context or ()) - 1
    return len(notes.rows)
