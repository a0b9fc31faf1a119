"""Where an agent's own commands read and write.

Inside a chat the environment says it all. So they need no daemon, socket or journal, none of which a
sandbox reaches, and even a broken config cannot cost an entry.
"""

import os
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shiftlog import clock
from shiftlog.errors import UsageError

if TYPE_CHECKING:
    from shiftlog.config.schema import Config


class AgentNotes(NamedTuple):
    agent: str
    path: Path
    zone: tzinfo


def notes_of(named: str | None) -> AgentNotes:
    """The notes of the agent named, or else of the one whose chat this is."""
    own = os.environ.get("SHIFTLOG_AGENT")
    name = named or own
    if not name:
        raise UsageError("which agent? Add --agent NAME. Inside a supervised chat that is not needed.")
    if name == own and os.environ.get("SHIFTLOG_NOTES") and "SHIFTLOG_TIMEZONE" in os.environ:
        zone = clock.zone(os.environ["SHIFTLOG_TIMEZONE"])
        return AgentNotes(name, Path(os.environ["SHIFTLOG_NOTES"]), zone)
    config = _config()
    return AgentNotes(name, config.agent(name).notes, config.zone)


def board() -> tuple[Path, tzinfo]:
    """The board's file, and the zone of its stamps."""
    if os.environ.get("SHIFTLOG_BOARD") and "SHIFTLOG_TIMEZONE" in os.environ:
        return Path(os.environ["SHIFTLOG_BOARD"]), clock.zone(os.environ["SHIFTLOG_TIMEZONE"])
    config = _config()
    return config.board, config.zone


def _config() -> "Config":
    from shiftlog.config.load import load  # `note` in a chat does without it

    return load()
