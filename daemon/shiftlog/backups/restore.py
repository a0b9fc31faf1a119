"""Making a home from a backup, perhaps on another machine. No file is ever overwritten."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from shiftlog.backups import backup_file, record, restored_journal
from shiftlog.backups.backup_file import Manifest, Placed
from shiftlog.book.place import Place
from shiftlog.config import edit, load, values
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.home import Home
from shiftlog.notes import days
from shiftlog.notes.safekeeping.safekeeper import Look, Safekeeper
from shiftlog.notes.writing import archive
from shiftlog.text.decoding import decode
from shiftlog.times.clock import Clock

SET_ASIDE = "restored"  # the folder of the home for what lay outside it


@dataclass
class Restored:
    made_at: float
    agents: list[str] = field(default_factory=list)
    files: int = 0
    remarks: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # what an agent needs, and no backup holds
    gaps: list[str] = field(default_factory=list)  # what this backup should have held, and why it does not


def restore(path: Path, home: Home, clock: Clock, *, outside: bool) -> Restored:
    """Unpack a backup into `home`.

    With `outside`, files that lay outside the home go back there, if nothing is in their place.
    """
    if any(entry not in (path, home.root / ".DS_Store") for entry in _files_under(home.root)):
        raise ShiftlogError(
            f"{home.root} is not empty, and nothing is ever overwritten. Move it aside, or name a new folder "
            "in SHIFTLOG_HOME."
        )
    manifest, size = backup_file.verify(path)
    if size > shutil.disk_usage(next(up for up in (home.root, *home.root.parents) if up.exists())).free:
        raise ShiftlogError(
            f"the backup holds {size:,} bytes, and the disk has no room. Nothing was written."
        )
    restoring, was_there = _Restoring(manifest, home, outside=outside), home.root.exists()
    try:
        return restoring.unpack(path, clock)
    except BaseException:
        restoring.undo()
        if not was_there:
            with suppress(OSError):
                home.root.rmdir()
        raise


def _files_under(folder: Path) -> Iterator[Path]:
    """The files below `folder`, and any links to folders, since those could lead out of it."""
    return (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _has_dead_link(path: Path) -> bool:
    return any(os.path.islink(each) and not os.path.exists(each) for each in (path, *path.parents))


class _Restoring:
    def __init__(self, manifest: Manifest, home: Home, *, outside: bool) -> None:
        self._manifest, self._home, self._outside = manifest, home, outside
        self._result = Restored(manifest.made_at, gaps=list(manifest.gaps.values()))
        self._written: set[Path] = set()
        self._new_values: dict[tuple[str, ...], str] = {}  # for the config
        self._in_use: dict[str, Path] = {}  # by old path: where the config will lead
        self._unpacked: dict[str, Path] = {}  # likewise: where the backup's copy goes
        for placed in manifest.placed:
            self._place(placed)

    def unpack(self, path: Path, clock: Clock) -> Restored:
        home, raw_config = self._home, b""
        home.make()
        for member, file in backup_file.members(path):
            if member.name == backup_file.CONFIG:
                raw_config = edit.with_values(file.read(), self._new_values)
            elif (target := self._target(PurePosixPath(member.name))) and target not in self._written:
                self._write(target, file, member.mtime)
        for placed in self._manifest.placed:
            if placed.is_folder and self._in_use[placed.path].is_relative_to(home.root):
                self._in_use[placed.path].mkdir(parents=True, exist_ok=True)
        config = load.parse(decode(raw_config), home, needs_profiles=False)
        self._result.remarks += restored_journal.settle(config, self._manifest, self._moved, clock.wall())
        record.save(home, record.Record(restored_from=self._manifest.made_at))
        self._watch_notes_that_were_kept(config, clock)
        self._write(home.config, io.BytesIO(raw_config), clock.wall())  # last: without it this is no home
        self._result.agents, self._result.files = list(config.agents), len(self._written)
        for agent in config.agents.values():
            needed = {"its folder": agent.cwd, "its env_file": agent.env_file}
            self._result.missing += [
                f"{agent.name} needs {what}, {where}"
                for what, where in needed.items()
                if where and not where.exists()
            ]
        return self._result

    def undo(self) -> None:
        for path in self._written:
            path.unlink(missing_ok=True)
        for folder in (self._home.state, self._home.undelivered):
            shutil.rmtree(folder, ignore_errors=True)
        for top, _, _ in list(os.walk(self._home.root, topdown=False))[:-1]:
            with suppress(OSError):
                os.rmdir(top)

    # Where things go

    def _place(self, placed: Placed) -> None:
        root, old, remarks = self._home.root, Path(placed.path), self._result.remarks
        wanted = Path(os.path.abspath(root / values.path(placed.written)))
        is_new = placed.path not in self._in_use  # agents may share their instructions
        if is_new:
            in_use = unpacked = wanted
            aside = root / SET_ASIDE / placed.id.replace("/", "") / old.name.replace("..", "_")
            prefix = f"{backup_file.PLACED}/{placed.id}/"
            has_files = any(name.startswith(prefix) for name in self._manifest.digests)
            if wanted.is_relative_to(root):
                pass
            elif old.is_relative_to(self._manifest.home) and ".." not in old.parts:
                in_use = unpacked = root / old.relative_to(self._manifest.home)
            elif not has_files and any(old.is_relative_to(gap) for gap in self._manifest.gaps):
                pass  # its disk may come back
            elif os.path.exists(wanted):
                unpacked = aside
                remarks += [f"{wanted} is there, and stays in use. The backup's copy is {aside}"] * has_files
            elif not self._outside or _has_dead_link(wanted):
                in_use = unpacked = aside
                in_config = "" if placed.is_earlier else ", and the config says so"
                remarks += [f"{old} lay outside the home. It is now {aside}{in_config}."] * has_files
            self._in_use[placed.path], self._unpacked[placed.path] = in_use, unpacked
        if (in_use := self._in_use[placed.path]) != wanted and not placed.is_earlier:
            self._new_values[tuple(placed.key)] = str(
                in_use.relative_to(root) if in_use.is_relative_to(root) else in_use
            )

    def _target(self, name: PurePosixPath) -> Path | None:
        top, *rest = name.parts
        by_id = {placed.id: placed for placed in self._manifest.placed}
        if top == backup_file.JOURNAL:
            return self._home.journal
        if top == backup_file.IN_HOME:
            return self._personal_notebook(rest) or self._home.root.joinpath(*rest)
        if top == backup_file.PLACED and len(rest) > 1 and rest[0] in by_id:
            old, unpacked = Path(by_id[rest[0]].path), self._unpacked[by_id[rest[0]].path]
            if rest[1] in (old.name, archive.folder(old).name):
                return (unpacked if rest[1] == old.name else archive.folder(unpacked)).joinpath(*rest[2:])
        if top == backup_file.LOST and len(rest) > 1:
            notes = by_id.get(f"{rest[0]}.notes") or by_id.get(rest[0])
            if notes and notes.is_notes and load.valid_name(agent := notes.key[1]):
                return self._home.snapshots(agent, self._in_use[notes.path]).joinpath(*rest[1:])
        return None

    def _personal_notebook(self, parts: list[str]) -> Path | None:
        """Where a file of a personal notebook goes, or None if it is not one.

        The notebook's folder is named for its project's path, which may differ on this machine.
        """
        for project in self._manifest.projects:
            old, new = (
                Path(Place(path, str(self._home.root)).audience_folders["personal"])
                for path in (project, self._project_here(project))
            )
            if (path := self._home.root.joinpath(*parts)).is_relative_to(old):
                return new / path.relative_to(old)
        return None

    def _project_here(self, project: str) -> str:
        here = os.path.realpath(self._moved(Path(project)))
        return project if os.path.isdir(project) and not os.path.isdir(here) else here

    def _moved(self, old: Path) -> Path:
        if str(old) in self._in_use:
            return self._in_use[str(old)]
        for was, now in ((self._manifest.home, self._home.root), (self._manifest.users_home, Path.home())):
            if old.is_relative_to(was):
                return now / old.relative_to(was)
        return old

    # Writing

    def _write(self, target: Path, content: IO[bytes], modified_at: float) -> None:
        if os.path.lexists(target):  # outside the home, as an archive may be whose notes are gone
            self._result.remarks.append(f"{target} is there already, and was left as it is.")
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            self._written.add(target)
            shutil.copyfileobj(content, file)
        os.utime(target, (modified_at, modified_at))  # entries count as no later than their file

    def _watch_notes_that_were_kept(self, config: Config, clock: Clock) -> None:
        """Give the safekeeper the backup's copy of any notes that were left in place.

        Those may be older than the backup, as in a fresh clone. The daemon then says what they lack.
        """
        for placed in self._manifest.placed:
            in_use, copy = self._in_use[placed.path], self._unpacked[placed.path]
            if placed.key[-1] == "notes" and in_use != copy and in_use.is_dir() == placed.is_folder:
                contents = {
                    in_use.parent / path.relative_to(copy.parent): path.read_bytes()
                    for path in (*days.every_file(copy), *archive.months(copy))
                    if path in self._written
                }
                copies = self._home.snapshots(placed.key[1], in_use)
                Safekeeper(in_use, copies, config.zone, clock).keep(Look(contents, {}, []))
