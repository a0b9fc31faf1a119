"""Making a backup of all that cannot be remade, while the daemon runs.

The journal is copied first, so no file is older than what the journal says of it.
"""

import os
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from shiftlog.backups import backup_file, backup_names
from shiftlog.backups.backup_file import Manifest, Placed, Writer
from shiftlog.book.place import find_place
from shiftlog.config import load
from shiftlog.config.keys import keys_of
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, UsageError, cause
from shiftlog.harness import settings
from shiftlog.journal.store import Journal
from shiftlog.notes import days
from shiftlog.notes.writing import archive
from shiftlog.system import locks
from shiftlog.text.decoding import decode


class Made(NamedTuple):
    path: Path
    files: int
    left_out: list[str]  # why, for each file that could not be read


def make(config: Config, target: Path, now: float) -> Made:
    """Write a backup to `target`. If that is a folder, the backup is a file in it, named for the day."""
    home = config.home
    home.make()
    if target.is_dir():
        target /= backup_names.dated(home, now)
    if os.path.lexists(target) and not (
        target.is_file() and (not target.stat().st_size or backup_file.is_backup(target))
    ):
        raise UsageError(f"{target} is there already, and is not a backup. It was left as it is.")
    manifest = Manifest(now, str(home.root), str(Path.home()))
    with (
        backup_file.writing(Path(os.path.realpath(target)), manifest) as writer,
        Journal(home.journal) as journal,
    ):
        with tempfile.TemporaryDirectory(dir=home.state) as scratch:
            journal.db.copy_to(Path(scratch, backup_file.JOURNAL))
            writer.add_large(backup_file.JOURNAL, Path(scratch, backup_file.JOURNAL))
        collector = _Collector(config, writer)
        collector.add_all(journal)
    if not collector.left_out:
        home.last_backup.touch()
    return Made(target, len(manifest.digests), collector.left_out)


class _Collector:
    def __init__(self, config: Config, writer: Writer) -> None:
        self.left_out: list[str] = []
        self._config, self._home, self._writer = config, config.home, writer
        self._raw_config = config.home.config.read_bytes()
        self._secret = {_identity(agent.env_file) for agent in config.agents.values() if agent.env_file}
        self._placed_files: set[Path] = set()

    def add_all(self, journal: Journal) -> None:
        config, home, manifest = self._config, self._home, self._writer.manifest
        self._writer.add(backup_file.CONFIG, self._raw_config, home.config.stat().st_mtime)
        written = tomllib.loads(decode(self._raw_config))
        self._add_placed(
            ["board"], written.get("board", dict(keys_of(Config))["board"].default), config.board
        )
        for name, agent in config.agents.items():
            table = {key: spec.default for key, spec in keys_of(Agent)}
            table |= written.get("defaults", {}) | written["agents"][name]
            live = settings.as_running(config, journal, name).notes
            for key, path in (("notes", agent.notes), ("instructions", agent.instructions)):
                self._add_placed(["agents", name, key], table[key].replace("{name}", name), path)
            if live != agent.notes:  # the config has moved them, and its chat still writes to the old ones
                self._add_placed(["earlier", name, "earlier-notes"], str(live), live)
            if "/" in agent.harness or agent.harness.endswith(".toml"):
                self._add_placed(
                    ["agents", name, "harness"], agent.harness, load.profile_path(agent.harness, home)
                )
            copies = home.snapshots(name, agent.notes)
            for lost in copies.rglob("lost.md"):
                self._add(f"{backup_file.LOST}/{name}/{lost.relative_to(copies)}", lost)
            if (place := find_place(str(agent.cwd), str(home.root))) and place.project:
                manifest.projects.append(place.project)
        for path in self._in_home():
            if path not in self._placed_files:
                self._add(f"{backup_file.IN_HOME}/{path.relative_to(home.root)}", path)

    def _in_home(self) -> Iterator[Path]:
        """The home's files to back up.

        Only known names are taken: others may be secrets, or a whole checkout.
        """
        root = self._home.root
        for pattern in (
            "agents/*/*.md",
            "agents/*/history/*.md",
            "agents/*/*-archive/*.md",
            "profiles/*.toml",
        ):
            yield from sorted(root.glob(pattern))
        notebooks = sorted(root.glob("notebooks/**/*"))
        yield from (path for path in notebooks if path.is_file() and not path.name.endswith(".tmp"))

    def _add_placed(self, key: list[str], written: str, path: Path) -> None:
        placed, is_notes = Placed(key, written, str(path), path.is_dir()), key[-1].endswith("notes")
        self._writer.manifest.placed.append(placed)
        try:
            with _locked(path):  # so that no entry is on its way to the archive, or half written
                for each in [*days.every_file(path), *archive.months(path)] if is_notes else [path]:
                    self._placed_files.add(each)
                    self._add(f"{backup_file.PLACED}/{placed.id}/{each.relative_to(path.parent)}", each)
        except (PermissionError, ShiftlogError) as error:
            self.left_out.append(cause(error))

    def _add(self, name: str, path: Path) -> None:
        try:
            stat = path.stat()
            if (stat.st_dev, stat.st_ino) in self._secret:
                return
            if not path.is_file():
                raise ShiftlogError(f"{path} is not a plain file")
            content = path.read_bytes()
        except FileNotFoundError:  # not made yet, or pruned meanwhile
            return
        except (OSError, ShiftlogError) as error:
            self.left_out.append(cause(error))
            return
        self._writer.add(name, content, stat.st_mtime)


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.stat().st_dev, path.stat().st_ino
    return None


def _locked(path: Path) -> AbstractContextManager[None]:
    folder = path if path.is_dir() else Path(os.path.realpath(path)).parent
    return locks.on_folder(folder) if folder.is_dir() else nullcontext()
