"""The files that `recall` covers."""

import os
from collections.abc import Mapping
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from shiftlog.config.schema import Config
from shiftlog.home import Home
from shiftlog.notes import days

BOARD = ""  # stands for an agent's name, since the board is everyone's
File = tuple[str, str, str]  # its agent, its path, and a fingerprint that changes whenever it does


class Kind(StrEnum):
    NOTES = "notes"
    BOARD = "board"
    HISTORY = "history"


class Source(NamedTuple):
    path: str
    kind: Kind
    agent: str
    fingerprint: str


class Scope(NamedTuple):
    home: Home
    notes: Mapping[str, Path]  # by agent
    board: Path
    zone: tzinfo

    @property
    def agents(self) -> list[str]:
        return [*self.notes, BOARD]

    def files(self) -> list[File]:
        files = _present(BOARD, [str(self.board)])
        for agent, notes in self.notes.items():
            archived = _markdown_in(str(notes.with_name(f"{notes.stem}-archive")))
            live = [f"{notes}/{file.name}" for file in days.listed(notes)] if notes.is_dir() else [str(notes)]
            owners = (agent, None) if agent == self.agents[0] else (agent,)  # orders to all are found once
            live += [str(self.home.owners_entries(name)) for name in owners]
            files += _present(agent, [*live, *archived, *_markdown_in(str(self.home.history(agent)))])
        return files

    def source(self, agent: str, path: str, fingerprint: str = "") -> Source:
        if agent == BOARD:
            return Source(path, Kind.BOARD, agent, fingerprint)
        is_history = Path(path).parent == self.home.history(agent)
        return Source(path, Kind.HISTORY if is_history else Kind.NOTES, agent, fingerprint)


def of_config(config: Config, only: str | None = None) -> Scope:
    agents = [config.agent(only)] if only else config.agents.values()
    return Scope(config.home, {agent.name: agent.notes for agent in agents}, config.board, config.zone)


def _markdown_in(folder: str) -> list[str]:
    """The Markdown files in a folder that are named for a date."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [f"{folder}/{name}" for name in sorted(names) if name.endswith(".md") and name[0].isdigit()]


def _present(agent: str, paths: list[str]) -> list[File]:
    files = []
    for path in paths:
        try:
            stat = os.stat(path)
        except FileNotFoundError:
            continue
        files.append((agent, path, f"{stat.st_size}:{stat.st_ctime_ns}"))
    return files
