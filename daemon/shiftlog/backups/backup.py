"""Making a backup of all that cannot be remade, while the daemon runs. It never costs a better copy.

The journal is copied first, so no file is older than what the journal says of it.
"""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from shiftlog.backups import backup_file, backup_names, disks, expected, journal_copy, record
from shiftlog.backups.backup_file import EARLIER, Manifest
from shiftlog.backups.collector import Collector
from shiftlog.book.place import find_place
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.text.decoding import decode

_NAMES_REMEMBERED = 100
_CLOCK_SLACK = 2.0  # seconds by which a file's time may lag


class Made(NamedTuple):
    path: Path
    files: int
    left_out: list[str]  # each gap, and why
    not_held: list[str]  # each file that is left out on purpose, and why
    kept: str | None  # why the file that was asked for was left as it is
    has_missing: bool  # some of the gaps are files that are gone, which the owner may accept

    @property
    def is_as_asked(self) -> bool:
        return not self.left_out and not self.kept


def make(config: Config, target: Path, now: float, *, accept_missing: bool = False) -> Made:
    """Write a backup to `target`, or beside it if what is there is a better copy or another home's.

    If `target` is a folder, the backup is a file in it, named for the day.
    """
    is_dated = target.is_dir()
    if is_dated:
        earlier = backup_names.latest_whole(config.home, target)
        target /= backup_names.dated(config.home, now)
    elif not _is_free(target) and backup_file.mark_of(target) is None:
        raise UsageError(f"{target} is there already, and is not a backup. It was left as it is.")
    else:
        earlier = target = Path(os.path.realpath(target))
    making = _Making(config, now)
    try:
        with tempfile.TemporaryDirectory(".tmp", ".shiftlog-", target.parent) as scratch:
            draft = Path(scratch, "backup.tar.gz")
            making.write(draft, earlier, accept_missing=accept_missing)
            path, kept = making.choose_place(target, is_dated=is_dated)
            draft.replace(path)
    except OSError as error:
        if error.filename is None or str(error.filename).startswith(str(target.parent / ".shiftlog-")):
            error.filename = str(target)
        raise
    made = making.result(path, kept)
    with suppress(OSError):  # the home's disk may be full or read-only
        making.remember(path.name if is_dated else None, disks.mount_point(path))
        if made.is_as_asked:
            config.home.last_backup.touch()
    return made


class _Making:
    def __init__(self, config: Config, now: float) -> None:
        self._config, self._home = config, config.home
        self._record = record.load(config.home)
        self._manifest = Manifest(now, str(config.home.root), str(Path.home()), mark=record.mark(config.home))
        self._read = cache(_manifest_of)
        self._has_missing = False

    def write(self, draft: Path, earlier: Path | None, *, accept_missing: bool) -> None:
        """Write the backup, and read it back. It should hold all that the `earlier` one does."""
        config, home, manifest = self._config, self._home, self._manifest
        raw_config = home.config.read_bytes()
        journal = journal_copy.make(home, draft.with_name(backup_file.JOURNAL))
        self._agents = [*config.agents, *journal.agents]
        with backup_file.writing(draft, manifest) as writer:
            writer.add_large(backup_file.JOURNAL, journal.path)
            if journal.fault:
                manifest.gaps[str(home.journal)] = journal.fault
            writer.add(backup_file.CONFIG, raw_config, home.config.stat().st_mtime)
            self._collector = Collector(config, writer)
            self._collector.add_all(expected.placed(config, decode(raw_config), journal, self._record))
            self._note_projects()
            self._accepted = {home.root / path for path in self._record.accepted} - self._collector.found
            old = self._read(earlier) if earlier else None
            self._gone = self._gone_of(
                [*self._record.expected, *(expected.held(old) if old and self._is_ours(old) else ())]
            )
            known = {*expected.known(config, manifest.placed, journal)} - self._collector.found
            self._name_missing((self._gone | known) - self._accepted, accept=accept_missing)
        backup_file.verify(draft)

    def _note_projects(self) -> None:
        for agent in self._config.agents.values():
            if (place := find_place(str(agent.cwd), str(self._home.root))) and place.project:
                self._manifest.projects.append(place.project)
                self._collector.not_held[Path(place.folder)] = "a project's notebook"

    def _gone_of(self, held: Iterable[str]) -> set[Path]:
        """Of what an earlier backup held, that which this one should hold too and does not."""
        wanted = expected.still_wanted(self._home, self._manifest.placed, self._agents, held)
        return wanted - self._collector.found - self._collector.not_held.keys() - self._accepted

    def _name_missing(self, paths: set[Path], *, accept: bool) -> None:
        """Make a gap of each of these paths, unless it is in one already. A folder stands for its files."""
        gaps = self._manifest.gaps
        for path in (path for path in sorted(paths) if not _is_in(path, gaps)):
            if accept:
                self._accepted.add(path)
            else:
                gaps[str(path)] = f"{path} " + ("is empty now" if os.path.exists(path) else "is not there")
                self._has_missing = True

    def choose_place(self, target: Path, *, is_dated: bool) -> tuple[Path, str | None]:
        """Where the backup goes, and why not to `target`. In a folder, the name says whether it has gaps."""
        is_whole = not self._manifest.gaps
        others = backup_names.beside(target, is_whole=is_whole)
        names = others if is_dated and not is_whole else chain([target], others)
        path = next(path for path in names if not self._why_keep(path))
        return path, None if is_dated or path == target else f"{target} {self._why_keep(target)}"

    def _why_keep(self, path: Path) -> str | None:
        """Why the backup may not replace what is at `path`, or None if it may."""
        if _is_free(path):
            return None
        gaps = self._manifest.gaps
        if (old := self._read(path)) is None:
            is_ours = backup_file.mark_of(path) == self._manifest.mark
            return None if is_ours and not gaps else "is damaged, or is from a newer shiftlog"
        if not self._is_ours(old):
            return "is another home's backup"
        if self._gone_of(expected.held(old)) or not all(_is_in(Path(gap), old.gaps) for gap in gaps):
            return "is a better copy"
        return None

    def _is_ours(self, old: Manifest) -> bool:
        """Whether this home made a backup, or came out of it. A copy of a home is another home."""
        home = self._home
        if old.made_at == self._record.restored_from:
            return True
        is_here = os.path.realpath(old.home) == os.path.realpath(home.root)
        if not old.mark:
            return is_here and old.made_at <= self._record.unmarked_until + _CLOCK_SLACK
        has_our_mark = old.mark in (self._manifest.mark, record.stand_in_mark(home))
        return has_our_mark and (is_here or not os.path.exists(old.home))

    def result(self, path: Path, kept: str | None) -> Made:
        manifest = self._manifest
        not_held = [f"{each} ({why})" for each, why in self._collector.not_held.items()]
        return Made(path, len(manifest.digests), [*manifest.gaps.values()], not_held, kept, self._has_missing)

    def remember(self, dated_name: str | None, disk: str) -> None:
        """Save what the next backup should hold: all that this one does, and all that it lacks."""
        kept, root = self._record, self._home.root
        lacking = {expected.from_home(root, path) for path in self._gone - self._accepted}
        kept.expected = sorted(expected.held(self._manifest) | lacking)
        kept.accepted = sorted(expected.from_home(root, path) for path in self._accepted)
        kept.outside = {
            placed.path: [placed.key[1], placed.key[2].removeprefix(f"{EARLIER}-")]
            for placed in self._manifest.placed
            if placed.key != ["board"] and not Path(placed.path).is_relative_to(root)
        }
        if dated_name:
            kept.made = [*(name for name in kept.made if name != dated_name), dated_name][-_NAMES_REMEMBERED:]
        kept.disks = sorted({*kept.disks, disk})
        record.save(self._home, kept)


def _manifest_of(path: Path) -> Manifest | None:
    """A backup's manifest, if it can be restored."""
    with suppress(OSError, ShiftlogError):
        return backup_file.verify(path)[0]
    return None


def _is_free(path: Path) -> bool:
    return not os.path.lexists(path) or (path.is_file() and not path.stat().st_size)


def _is_in(path: Path, gaps: dict[str, str]) -> bool:
    return any(str(each) in gaps for each in (path, *path.parents))
