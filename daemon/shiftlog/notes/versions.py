"""Every version of the notes that was seen, and the entries that vanished between two of them."""

import time
from collections import Counter
from datetime import tzinfo
from difflib import SequenceMatcher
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
        missing = _missing(old, now)
        archived = archive.holds(self.notes, missing, old) if missing else set()
        missing = [entry for entry in missing if entry.key not in archived]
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
        if found := self.vanished(content.raw, self._parse(content.raw, time.time())):
            self.keep_lost(*found)
        restored = 0

        def change(raw: bytes) -> bytes:
            nonlocal restored
            now = self._parse(raw, time.time())
            lost, entries = self.still_lost(now)
            if not (restored := len(entries)):
                return raw
            style, rows = file.split(raw)
            at = _place_for_older(now)
            if rows[:at] and not rows[:at][-1].endswith(("\n", "\r")):
                rows[len(rows[:at]) - 1] += style.newline
            block = (
                ("\n" if rows[:at] and rows[:at][-1].strip() else "")
                + _as_text(lost, entries)
                + ("\n" if at < len(rows) else "")
            )
            rows.insert(at, style.encode(block).decode(style.encoding))
            return file.join(style, rows)

        if lost_file(self.notes).exists():
            self.notes.touch()
            file.rewrite(self.notes, change)
            lost_file(self.notes).replace(lost_file(self.notes).with_name("restored.md"))
        return restored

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
