"""The files that `recall` covers."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import tzinfo
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shiftlog.home import Home
from shiftlog.notes import days

if TYPE_CHECKING:
    from shiftlog.config.schema import Config

BOARD = ""  # stands for an agent's name, since the board is everyone's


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

    def files(self) -> Iterator[Source]:
        yield from _sources([str(self.board)], Kind.BOARD, BOARD)
        for agent, notes in self.notes.items():
            archived = _markdown_in(str(notes.with_name(f"{notes.stem}-archive")))
            live = [f"{notes}/{file.name}" for file in days.listed(notes)] if notes.is_dir() else [str(notes)]
            yield from _sources([*live, *archived], Kind.NOTES, agent)
            yield from _sources(_markdown_in(str(self.home.history(agent))), Kind.HISTORY, agent)


def of_config(config: "Config", only: str | None = None) -> Scope:
    agents = [config.agent(only)] if only else config.agents.values()
    return Scope(config.home, {agent.name: agent.notes for agent in agents}, config.board, config.zone)


def _markdown_in(folder: str) -> list[str]:
    """Those named for a date. Paths are text here, since a year has thousands and pathlib is slow."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [f"{folder}/{name}" for name in sorted(names) if name.endswith(".md") and name[0].isdigit()]


def _sources(paths: list[str], kind: Kind, agent: str) -> Iterator[Source]:
    for path in paths:
        with suppress(FileNotFoundError):
            stat = os.stat(path)
            yield Source(path, kind, agent, f"{stat.st_size}:{stat.st_ctime_ns}")
