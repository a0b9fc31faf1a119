"""Puts files in a backup, following links. Each file that it meets is taken, or named with the reason."""

import glob
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from shiftlog.backups import backup_file, choosing
from shiftlog.backups.backup_file import Placed, Writer
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError, cause
from shiftlog.notes import days
from shiftlog.notes.writing import archive
from shiftlog.system import locks


class Collector:
    def __init__(self, config: Config, writer: Writer) -> None:
        self.found: set[Path] = set()  # the files that are not blank, and the folders above them
        self.not_held: dict[Path, str] = {}  # left out on purpose, and why
        self._home, self._writer, self._manifest = config.home, writer, writer.manifest
        self._met: set[Path] = set()
        self._state = Path(os.path.realpath(config.home.state))
        self._pairing = Path(os.path.realpath(config.home.pairing))
        self._env_files: set[tuple[int, int]] = set()
        for path in filter(None, (agent.env_file for agent in config.agents.values())):
            self.not_held[path] = "an env_file"
            with suppress(OSError):
                self._env_files.add((path.stat().st_dev, path.stat().st_ino))

    def add_all(self, every: list[Placed]) -> None:
        """Add the paths that the config names, and the home. Each file goes with the first that it is in."""
        root = self._home.root
        name_of = partial(_name, backup_file.IN_HOME, root)
        why_not = partial(choosing.in_home, self._home, [Path(placed.path) for placed in every])
        self._met |= {self._home.config, self._home.state}
        for history in sorted(glob.glob("agents/*/history", root_dir=root)):  # a folder of notes may hold one
            self._walk(root / history, name_of, why_not)
        for placed in every:
            self._add_placed(placed)
        self._walk(root, name_of, why_not)

    def _add_placed(self, placed: Placed) -> None:
        path = Path(placed.path)
        name_of = partial(_name, f"{backup_file.PLACED}/{placed.id}", path.parent)
        self._manifest.placed.append(placed)
        if not placed.is_notes:
            is_board = placed.key == ["board"]
            with self._locked(path) if is_board else ExitStack():
                self._add(name_of(path), path, may_be_blank=not is_board)
            return
        with self._locked(path):  # so that no entry is on its way to the archive, or half written
            own = [] if placed.is_folder else [path]
            with suppress(OSError, ShiftlogError):  # the walks below name what cannot be listed
                own = [*days.every_file(path), *archive.months(path)]
            for each in own:
                self._add(name_of(each), each, may_be_blank=False)
        for folder in (path, archive.folder(path)) if placed.is_folder else (archive.folder(path),):
            self._walk(folder, name_of, choosing.among_notes)
        copies = self._home.snapshots(placed.key[1], path)
        top = f"{backup_file.LOST}/{placed.id if placed.is_earlier else placed.key[1]}"
        for folder_name, _, names in os.walk(copies, onerror=partial(self._failed, copies)):
            if "lost.md" in names:
                self._add(_name(top, copies, lost := Path(folder_name, "lost.md")), lost)

    def _walk(
        self,
        folder: Path,
        name_of: Callable[[Path], str],
        why_not: Callable[[Path], str | None],
        above: tuple[Path, ...] = (),
    ) -> None:
        real = Path(os.path.realpath(folder))
        if real.is_relative_to(self._state) or any(each.is_relative_to(real) for each in above):
            self.not_held[folder] = "leads to shiftlog's state, or in a circle"
            return
        try:
            paths = [folder / name for name in sorted(os.listdir(folder)) if not choosing.is_litter(name)]
        except OSError as error:
            self._failed(folder, error)
            return
        self._met.add(folder)
        for path in (path for path in paths if path not in self._met):
            if why := why_not(path):
                self.not_held.setdefault(path, why)
            elif os.path.isdir(path):
                self._walk(path, name_of, why_not, (*above, real))
            else:
                self._add(name_of(path), path)

    def _add(self, name: str, path: Path, *, may_be_blank: bool = True) -> None:
        self._met.add(path)
        try:
            status = path.stat()
            real = Path(os.path.realpath(path))
            is_secret = real.is_relative_to(self._state / "unmasked") or real == self._pairing
            if is_secret or (status.st_dev, status.st_ino) in self._env_files:
                self.not_held.setdefault(path, "holds secrets")
                return
            if not stat.S_ISREG(status.st_mode):
                raise ShiftlogError(f"{path} is not a plain file")
            content = path.read_bytes()
        except (OSError, ShiftlogError) as error:
            self._failed(path, error)
            return
        if len(self._manifest.digests) >= backup_file.FILE_LIMIT:
            limit = f"there are more than the limit of {backup_file.FILE_LIMIT:,} files"
            self._manifest.gaps.setdefault(str(self._home.root), f"{limit}, from {path} on")
            return
        self._writer.add(name, content, status.st_mtime)
        self.not_held.pop(path, None)
        if may_be_blank or content:
            self.found |= {path, *path.parents}

    def _failed(self, path: Path, error: Exception) -> None:
        """Name a gap. Whether a file that is simply not there makes one is for expected.py to say."""
        if not isinstance(error, FileNotFoundError):
            why = f"{path}: {error.strerror}" if isinstance(error, OSError) else cause(error)
            self._manifest.gaps.setdefault(str(path), why)
            return
        for link in (path, *path.parents):
            if os.path.islink(link) and not os.path.exists(link):
                why = f"{link} is a link to {os.path.realpath(link)}, which is not there"
                self._manifest.gaps.setdefault(str(link), why)

    @contextmanager
    def _locked(self, path: Path) -> Iterator[None]:
        """Keep writers away. If that fails the files are still copied, and it counts as a gap."""
        with ExitStack() as stack:
            try:
                if (folder := days.folder_of(path)).is_dir():
                    stack.enter_context(locks.on_folder(folder))
            except (OSError, ShiftlogError) as error:
                self._failed(path, error)
            yield


def _name(top: str, start: Path, path: Path) -> str:
    return f"{top}/{path.relative_to(start)}"
