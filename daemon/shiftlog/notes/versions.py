"""Every version of the notes that was seen, and the entries that vanished between two of them."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import tzinfo
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from shiftlog import files, text
from shiftlog.notes import archive, file, reader
from shiftlog.notes.reader import Entry, Notes

VERSIONS_KEPT = 200
BYTES_KEPT = 100_000_000


def lost_file(notes: Path) -> Path:
    return archive.folder(notes) / "lost.md"


class NotesVersions:
    def __init__(self, notes: Path, folder: Path, tz: tzinfo) -> None:
        self.notes = notes
        self.folder = folder
        self.tz = tz

    def versions(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.md"))

    def vanished(self, raw: bytes, now: Notes) -> tuple[Notes, list[Entry]] | None:
        """What the latest snapshot has that is neither in `raw` nor in the archive."""
        versions = self.versions()
        before = versions[-1].read_bytes() if versions else b""
        if (before[3:] in raw and now.entries) or not before:  # only added to, at either end
            return None
        old = self._parse(before, versions[-1].stat().st_mtime)
        missing = self._lacking(now, old, old.entries)
        return (old, missing) if missing else None

    def keep_lost(self, old: Notes, entries: list[Entry]) -> None:
        kept = self._parse(file.read(lost_file(self.notes)).raw, time.time())
        have = Counter(kept.source(entry) for entry in kept.entries)
        fresh = []
        for entry in entries:
            have[old.source(entry)] -= 1
            if have[old.source(entry)] < 0:
                fresh.append(entry)
        if fresh:
            file.append(lost_file(self.notes), _as_text(old, fresh), like=self.notes)

    def snapshot(self, raw: bytes) -> None:
        versions = self.versions()
        if raw == (versions[-1].read_bytes() if versions else b""):
            return
        number = int(versions[-1].name.partition("-")[0]) + 1 if versions else 1
        versions.append(self.folder / f"{number:08}-{time.strftime('%Y%m%dT%H%M%S')}.md")
        files.write(versions[-1], raw)
        total = 0
        for age, version in enumerate(reversed(versions)):
            total += version.stat().st_size
            if age >= VERSIONS_KEPT or (total > BYTES_KEPT and age >= 2):
                version.unlink()

    def still_lost(self, now: Notes) -> tuple[Notes, list[Entry]]:
        lost = self._parse(file.read(lost_file(self.notes)).raw, time.time())
        return lost, _missing(lost, now, allow_edits=False)

    def restore(self) -> int:
        """Put the lost entries back among the others, and say how many there were."""
        content = file.read(self.notes)
        # A loss that no daemon has seen.
        if unseen_loss := self.vanished(content.raw, self._parse(content.raw, time.time())):
            self.keep_lost(*unseen_loss)
        if not lost_file(self.notes).exists():
            return 0
        restored = self._put_in(self.still_lost, _place_for_older)
        lost_file(self.notes).replace(lost_file(self.notes).with_name("restored.md"))
        return restored

    def lacks(self, notes: Notes, entries: list[Entry]) -> list[Entry]:
        """Those of another file's `entries` that are neither in these notes nor in their archive."""
        return self._lacking(self._parse(file.read(self.notes).raw, time.time()), notes, entries)

    def bring_over(self, old: "NotesVersions", is_recent: Callable[[Entry], bool]) -> None:
        """Copy in the recent entries of notes that these replace, and any that were lost from those.

        If these notes are blank, all the old entries come. It is safe to repeat.
        """
        was_blank = self._parse(file.read(self.notes).raw, time.time()).blank
        for path in (old.notes, lost_file(old.notes)):
            source = self._parse(file.read(path).raw, time.time())
            wanted = [entry for entry in source.entries if was_blank or path != old.notes or is_recent(entry)]
            if wanted:
                place = _place_for_newer if path == old.notes else _place_for_older
                self._put_in(partial(self._choose, source, wanted), place)

    def _choose(self, source: Notes, wanted: list[Entry], now: Notes) -> tuple[Notes, list[Entry]]:
        return source, self._lacking(now, source, wanted)

    def _lacking(self, now: Notes, source: Notes, entries: list[Entry]) -> list[Entry]:
        keys = {entry.key for entry in entries}
        missing = [entry for entry in _missing(source, now) if entry.key in keys]
        archived = archive.holds(self.notes, missing, source) if missing else set()
        return [entry for entry in missing if entry.key not in archived]

    def _put_in(
        self, choose: Callable[[Notes], tuple[Notes, list[Entry]]], place: Callable[[Notes], int]
    ) -> int:
        """Insert the entries that `choose` finds lacking, after `place` lines. Returns how many."""
        added = 0

        def change(raw: bytes) -> bytes:
            nonlocal added
            now = self._parse(raw, time.time())
            source, entries = choose(now)
            if not (added := len(entries)):
                return raw
            style, rows = file.split(raw)
            before, after = rows[: place(now)], rows[place(now) :]
            if before and not before[-1].endswith(("\n", "\r")):
                before[-1] += style.newline
            block = (
                ("\n" if before and before[-1].strip() else "")
                + _as_text(source, entries)
                + ("\n" if after else "")
            )
            return file.join(style, [*before, style.encode(block).decode(style.encoding), *after])

        self.notes.touch()
        file.rewrite(self.notes, change)
        return added

    def _parse(self, raw: bytes, written_by: float) -> Notes:
        return reader.parse(text.decode(raw), self.tz, written_by, self.notes.name)


def _missing(old: Notes, now: Notes, *, allow_edits: bool = True) -> list[Entry]:
    """An entry is still there if its first line is, or if one at the same time reads much the same."""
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


def _as_text(notes: Notes, entries: list[Entry]) -> str:
    blocks = (
        archive.standalone(notes, entry, previous)
        for previous, entry in zip([None, *entries], entries, strict=False)
    )
    return "".join(blocks).strip("\n") + "\n"


def _place_for_older(notes: Notes) -> int:
    """The number of lines that should come before them."""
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
