"""Keeps copies, in the home, of all the files of one agent's notes: the archives and daily files too.

They lie outside any checkout, so that nothing an agent does there can take an entry and its copy together.
"""

import os
from collections.abc import Callable, Mapping
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from shiftlog.notes import days, file
from shiftlog.notes.reading.reader import Entry, Notes
from shiftlog.notes.safekeeping.versions import FileVersions, Selection
from shiftlog.notes.writing import archive
from shiftlog.system import files
from shiftlog.times.clock import Clock

ARCHIVE_VERSIONS, DAY_VERSIONS = 2, 20
_ARCHIVE, _DAY = "archive-", days.COPIES  # begin the names of the folders of copies


class Loss(NamedTuple):
    of: FileVersions
    selection: Selection


class Look(NamedTuple):
    """The files that have changed, as they were at one moment, and what they have lost."""

    contents: dict[Path, bytes]
    fingerprints: dict[Path, str]
    losses: list[Loss]


class Safekeeper:
    def __init__(self, notes: Path, copies: Path, tz: tzinfo, clock: Clock) -> None:
        self._clock = clock
        self.notes = notes
        self.copies = copies
        self._tz = tz
        self._kept: dict[Path, str] = {}  # each file's fingerprint when it was last copied

    def fingerprint(self) -> str:
        return " ".join([days.fingerprint(self.notes), *map(files.fingerprint, archive.months(self.notes))])

    def look(self, read: Mapping[Path, bytes], parsed: Notes | None = None) -> Look:
        """Find the files that have changed, and the entries that they have lost.

        `read` has files that have just been read, so that every entry which was seen is also kept. `parsed`
        is the one notes file, already parsed, to save doing that again.
        """
        every, contents, fingerprints = self._every_file(), {}, {}
        for each in every:
            fingerprint = files.fingerprint(each.path)
            if each.path in read:  # which may be older than that fingerprint
                contents[each.path], fingerprints[each.path] = read[each.path], "?"
            elif self._kept.get(each.path) != fingerprint:
                contents[each.path], fingerprints[each.path] = file.read(each.path).raw, fingerprint
        losses = []
        for each in (each for each in every if each.path in contents):
            vanished = each.vanished(contents[each.path], parsed if each.path == self.notes else None)
            if vanished and (lost := self._nowhere_else(each, vanished, contents)).entries:
                losses.append(Loss(each, lost))
        return Look(contents, fingerprints, losses)

    def keep(self, look: Look) -> None:
        """Save the new versions. Their losses must have been saved first."""
        for path, raw in look.contents.items():
            self._versions_of(path).snapshot(raw)
        self._kept |= look.fingerprints

    def still_lost(self) -> list[Loss]:
        self._adopt_old_rescue_copy()
        losses = (
            Loss(each, self._still_lost(each, file.read(each.path).raw)) for each in self._with_losses()
        )
        return [loss for loss in losses if loss.selection.entries]

    def restore(self) -> int:
        """Put the lost entries back, each in the file that it was in, and say how many there were."""
        self._adopt_old_rescue_copy()
        for loss in self.look({}).losses:  # that no daemon has seen
            loss.of.keep_lost(loss.selection)
        restored = 0
        for each in self._with_losses():
            restored += each.put_in(partial(self._still_lost, each))
            each.lost_file.replace(each.lost_file.with_name("restored.md"))
        return restored

    def lacks(self, selection: Selection) -> Selection:
        """Those of another file's entries that are nowhere in these notes."""
        target = self._versions_of(days.file_for(self.notes, self._clock.wall(), self._tz))
        return self._lacking(target, selection, file.read(target.path).raw)

    def bring_over(self, old: "Safekeeper", is_recent: Callable[[Path, Entry], bool]) -> None:
        """Copy in the recent entries of notes that these replace, and any that were lost from those.

        If these notes are blank, all the old entries come, or those of the latest days. It is safe to repeat.
        """
        target = self._versions_of(days.file_for(self.notes, self._clock.wall(), self._tz))
        was_blank = not any(file.read(path).text.strip() for path in days.every_file(self.notes))
        for path in days.every_file(old.notes)[-days.RECENT :]:
            source = old._versions_of(path).parse(file.read(path).raw)
            wanted = [entry for entry in source.entries if was_blank or is_recent(path, entry)]
            target.put_in(partial(self._lacking, target, Selection(source, wanted)), as_newest=True)
        old._adopt_old_rescue_copy()
        for each in old._with_losses():
            target.put_in(partial(self._lacking, target, each.lost()))

    # Where an entry may be

    def _lacking(self, target: FileVersions, selection: Selection, raw: bytes) -> Selection:
        return self._nowhere_else(target, target.lacks(selection, raw), {})

    def _still_lost(self, each: FileVersions, raw: bytes) -> Selection:
        return self._nowhere_else(each, each.lacks(each.lost(), raw, allow_edits=False), {})

    def _nowhere_else(self, of: FileVersions, selection: Selection, known: Mapping[Path, bytes]) -> Selection:
        """The selected entries that are in no other file of the notes.

        In daily files only a whole stamp counts, since "09:00 Checked the inbox" may be in every one.
        """
        others = [each.path for each in self._every_file() if each.path != of.path]
        contents = (known[path] if path in known else file.read(path).raw for path in reversed(others))
        if not self.is_folder:
            return selection.not_in(contents)
        stamped = Selection(selection.source, [entry for entry in selection.entries if entry.author])
        gone = {entry.key for entry in stamped.not_in(contents).entries}
        entries = [entry for entry in selection.entries if not entry.author or entry.key in gone]
        return Selection(selection.source, entries)

    # The files

    @property
    def is_folder(self) -> bool:
        return self.notes.is_dir() or (not os.path.lexists(self.notes) and days.was_a_folder(self.copies))

    def _every_file(self) -> list[FileVersions]:
        """The versions of every file of the notes, including files that are gone."""
        prefix, folder = (_DAY, self.notes) if self.is_folder else (_ARCHIVE, archive.folder(self.notes))
        paths = {folder / unquote(each.name.removeprefix(prefix)) for each in self.copies.glob(f"{prefix}*")}
        if not self.is_folder:
            paths |= {self.notes, *archive.months(self.notes)}
        elif self.notes.is_dir():
            paths |= set(days.every_file(self.notes))
        return [self._versions_of(path) for path in sorted(paths)]

    def _with_losses(self) -> list[FileVersions]:
        return [each for each in self._every_file() if each.lost_file.exists()]

    def _versions_of(self, path: Path) -> FileVersions:
        if path == self.notes:
            return FileVersions(path, self.copies, self._tz, self._clock)
        if not path.is_relative_to(self.notes):
            return FileVersions(
                path,
                self.copies / f"{_ARCHIVE}{quote(path.name)}",
                self._tz,
                self._clock,
                kept=ARCHIVE_VERSIONS,
            )
        name = _DAY + quote(str(path.relative_to(self.notes)), safe="")
        return FileVersions(
            path, self.copies / name, self._tz, self._clock, days.label(self.notes, path), DAY_VERSIONS
        )

    def _adopt_old_rescue_copy(self) -> None:
        """Take in lost.md from the archive folder, where releases with journal 1 kept lost entries."""
        old = archive.folder(self.notes) / "lost.md"
        if old.is_file():
            main = self._versions_of(self.notes)
            kept = main.parse(file.read(old).raw)
            main.keep_lost(Selection(kept, kept.entries))
            old.replace(old.with_name("lost-moved-to-the-home.md"))
