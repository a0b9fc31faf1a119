"""What a backup should hold. A file that is not there may never have been, or its disk may be away.

The config, the daemon's copies of the notes, the journal and earlier backups tell the two apart.
"""

import os
import tomllib
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path, PurePosixPath

from shiftlog.backups import backup_file
from shiftlog.backups.backup_file import EARLIER, Manifest, Placed
from shiftlog.backups.journal_copy import JournalCopy
from shiftlog.backups.record import Record
from shiftlog.config import load
from shiftlog.config.keys import keys_of
from shiftlog.config.schema import Agent, Config
from shiftlog.home import Home
from shiftlog.notes.writing import archive

_BLANK = sha256().hexdigest()


def placed(config: Config, config_text: str, journal: JournalCopy, record: Record) -> list[Placed]:
    """The paths that the config names, and then those that it named for a live chat or a removed agent."""
    written = tomllib.loads(config_text)
    found = [(["board"], written.get("board", dict(keys_of(Config))["board"].default), config.board)]
    for name, agent in config.agents.items():
        table = {key: spec.default for key, spec in keys_of(Agent)}
        table |= written.get("defaults", {}) | written["agents"][name]
        for key, path in (("notes", agent.notes), ("instructions", agent.instructions)):
            found.append((["agents", name, key], table[key].replace("{name}", name), path))
        if profile := load.profile_by_path(agent.harness, config.home):
            found.append((["agents", name, "harness"], agent.harness, profile))
    earlier = {(name, key): Path(path) for path, (name, key) in record.outside.items()}
    earlier |= {(name, "notes"): path for name, path in journal.notes.items()}
    for (name, key), path in earlier.items():
        is_wanted = name not in config.agents or (key == "notes" and name in journal.on_shift)
        if is_wanted and all(path != other for _, _, other in found):
            found.append(([EARLIER, name, f"{EARLIER}-{key}"], str(path), path))
    return [Placed(key, text, str(path), os.path.isdir(path)) for key, text, path in found]


def known(config: Config, every: list[Placed], journal: JournalCopy) -> Iterator[Path]:
    """The paths that must be there, going by the home alone."""
    home = config.home
    for each in (each for each in every if not each.is_earlier):
        path, key = Path(each.path), each.key[-1]
        if key == "notes":
            copies = home.snapshots(each.key[1], path)
            has_been = any(name[0].isdigit() for _, _, names in os.walk(copies) for name in names)
        elif key == "board":
            has_been = journal.has_posts
        else:
            has_been = path.parent != home.agent_folder(each.key[1])  # instructions there are optional
        folder = path if each.written.endswith("/") else path.parent
        if has_been or not (path.is_relative_to(home.root) or os.path.isdir(folder)):
            yield path
    for agent in config.agents.values():
        try:
            load.profile_path(agent.harness, home)
        except (ValueError, OSError):
            yield (
                load.profile_by_path(agent.harness, home) or home.root / "profiles" / f"{agent.harness}.toml"
            )


def held(manifest: Manifest) -> set[str]:
    """What a later backup should hold because this one does. Paths in the home are given from there.

    Histories and notebooks count as folders, since shiftlog itself prunes and moves their files.
    """
    by_id, paths = {each.id: Path(each.path) for each in manifest.placed}, set[Path]()
    for name in (name for name, digest in manifest.digests.items() if digest != _BLANK):
        match PurePosixPath(name).parts:
            case (backup_file.PLACED, key, first, *rest) if key in by_id:
                paths |= {by_id[key].parent / first, by_id[key].parent.joinpath(first, *rest)}
            case (backup_file.IN_HOME, "agents", agent, "history", _):
                paths.add(Path("agents", agent, "history"))
            case (backup_file.IN_HOME, "notebooks", "personal", project, _, *_):
                paths.add(Path("notebooks", "personal", project))
            case (backup_file.IN_HOME, "notebooks" | "profiles" | "owner" as top, first, *_) if (
                first[0] != "."
            ):
                paths.add(Path(top, first))
    return {from_home(Path(manifest.home), path) for path in paths}


def still_wanted(home: Home, every: list[Placed], agents: Iterable[str], paths: Iterable[str]) -> set[Path]:
    """Those of `paths` that the config has not moved, nor a rename."""
    tops = {home.root / "notebooks", home.root / "profiles", home.owners_entries(None)}
    tops |= {
        place(name) for name in agents for place in (home.history, home.owners_entries, home.owners_words)
    }
    tops |= {Path(each.path) for each in every}
    tops |= {archive.folder(Path(each.path)) for each in every if each.is_notes}
    whole = (home.root / path for path in paths)
    return {path for path in whole if not tops.isdisjoint((path, *path.parents))}


def from_home(root: Path, path: Path) -> str:
    return str(path.relative_to(root) if path.is_relative_to(root) else path)
