"""Giving a stopped agent another name, with its notes, history and audit.

The caller holds the daemon's lock, or is the daemon. A rename is written down before it is begun and each
step can be repeated, so the next daemon finishes one that was cut off.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from shiftlog.config import edit, load
from shiftlog.config.schema import Agent, Config
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.harness import settings
from shiftlog.home import Home
from shiftlog.journal.store import Journal
from shiftlog.shift.model import Phase
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode

VERSION = 1
_PATH_KEYS = ("cwd", "notes", "instructions", "env_file", "repos")


class Rename(NamedTuple):
    old: str
    new: str
    notes: str  # where they were

    def moved(self, path: Path, home: Home) -> Path:
        folder = home.agent_folder(self.old)
        return home.agent_folder(self.new) / path.relative_to(folder) if path.is_relative_to(folder) else path


def check(config: Config, journal: Journal, old: str, new: str) -> Rename:
    """The rename to carry out. Raises if it could not be done. Nothing is changed."""
    home, agent = config.home, config.agent(old)
    if not load.valid_name(new):
        raise UsageError(f'"{new}" will not do: {load.NAME_RULE}')
    if new in config.agents:
        raise UsageError(f'there is already an agent "{new}".')
    folder = home.agent_folder(new)
    has_files = (
        folder.is_dir() and any(folder.iterdir()) and new.lower() != old.lower()
    )  # one folder on macOS
    if has_files or new in journal.agents():
        raise UsageError(
            f'an earlier agent was called "{new}", and its record is still kept. Choose another name.'
        )
    others = (path for other in config.agents.values() if other is not agent for path in _paths(other))
    for path in (config.board, *others):
        if path.is_relative_to(home.agent_folder(old)):
            raise UsageError(f"{path} is in {old}'s folder, and others use it. Move it elsewhere first.")
    rename = Rename(old, new, str(agent.notes))
    _new_config(home, rename)
    return rename


def carry_out(config: Config, journal: Journal, old: str, new: str) -> None:
    rename, home = check(config, journal, old, new), config.home
    if (
        journal.agent(old).state.phase is not Phase.STOPPED
        or locks.claimant(home.holder_lock(old)) is not None
    ):
        raise ShiftlogError(f"{old} still has a chat, so it was not renamed.")
    files.write(_record(home), json.dumps({"version": VERSION, **rename._asdict()}))
    finish(home, journal)


def finish(home: Home, journal: Journal) -> None:
    """Do what is left of a rename, if one has been begun."""
    if not _record(home).exists():
        return
    stored = json.loads(_record(home).read_bytes())
    old, new, notes = rename = Rename(*(stored[name] for name in Rename._fields))
    new_config = _new_config(home, rename)
    _move(home.agent_folder(old), home.agent_folder(new))
    _move(home.owners_entries(old), home.owners_entries(new))
    _move(home.owners_words(old), home.owners_words(new))
    _move(home.private(old), home.private(new))
    _move(home.snapshots(new, Path(notes)), home.snapshots(new, rename.moved(Path(notes), home)))
    with journal.db.transaction():
        if old in journal.agents():
            journal.rename_agent(old, new)
            settings.move(journal, new, lambda path: rename.moved(path, home))
            journal.add_flag(
                new, "remark", f"You were called {old} until now. Entries and posts by {old} are yours."
            )
    _rename_in_instructions(home.agent_folder(new) / "instructions.md", old, new)
    files.write(home.config, new_config)
    _record(home).unlink()


def _rename_in_instructions(path: Path, old: str, new: str) -> None:
    """Change the name where the agent's own instructions call it so. Elsewhere it may be a plain word."""
    lead = r"\b(?:you are|you're|your name is|instructions for) (?:called )?[*_`]*|^#+ "
    called = rf"(?im)({lead}){re.escape(old)}(?![\w-])"
    if path.is_file():
        files.write(path, re.sub(called.encode(), rb"\g<1>" + new.encode(), path.read_bytes()))


def _record(home: Home) -> Path:
    return home.state / "renaming.json"


def _move(old: Path, new: Path) -> None:
    if old != new and os.path.lexists(old):
        old.rename(new)


def _paths(agent: Agent) -> Iterator[Path]:
    yield from (agent.cwd, agent.notes, agent.instructions, *(agent.repos or ()))
    yield from filter(None, (agent.env_file, *(extra.file for extra in agent.catch_up)))


def _new_config(home: Home, rename: Rename) -> bytes:
    """The config's text with the agent renamed. A path that would go astray, as by {name}, is written out."""
    raw = home.config.read_bytes()
    written = tomllib.loads(decode(raw))
    if rename.old not in written.get("agents", {}):
        return raw
    renamed = edit.with_agent_renamed(raw, rename.old, rename.new)
    before = load.parse(decode(raw), home).agents[rename.old]
    after = load.parse(decode(renamed), home).agents[rename.new]

    def wanted(value: Any) -> Any:
        return tuple(map(wanted, value)) if isinstance(value, tuple) else value and rename.moved(value, home)

    def as_written(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(as_written, value))
        return str(value.relative_to(home.root)) if value.is_relative_to(home.root) else edit.portable(value)

    paths = {key: wanted(getattr(before, key)) for key in _PATH_KEYS}
    values = {key: as_written(path) for key, path in paths.items() if path != getattr(after, key)}
    if tuple(wanted(extra.file) for extra in before.catch_up) != tuple(
        extra.file for extra in after.catch_up
    ):
        items = (written.get("defaults", {}) | written["agents"][rename.old])["catch_up"]
        values["catch_up"] = [
            item
            if extra.file is None
            else (item if isinstance(item, dict) else {}) | {"file": as_written(wanted(extra.file))}
            for item, extra in zip(
                items if isinstance(items, list) else [items], before.catch_up, strict=True
            )
        ]
    return edit.with_values(renamed, {("agents", rename.new, key): value for key, value in values.items()})
