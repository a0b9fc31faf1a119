"""Where an agent's own commands read and write.

Inside a chat the environment says it all. So they need no daemon, socket or journal, none of which a
sandbox reaches, and even a broken config cannot cost an entry.
"""

import os
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.times import clock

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
    loaded = config()
    return AgentNotes(name, loaded.agent(name).notes, loaded.zone)


def only_own(named: str | None) -> bool:
    """Whether this is a chat, which may look at its own history alone. Raises if it names another's."""
    own = os.environ.get("SHIFTLOG_AGENT")
    if own and named not in (None, own):
        raise UsageError(f"a chat can look only at its own files and the board, and you are {own}.")
    return bool(own)


def board() -> tuple[Path, tzinfo]:
    """The board's file, and the zone of its stamps."""
    if os.environ.get("SHIFTLOG_BOARD") and "SHIFTLOG_TIMEZONE" in os.environ:
        return Path(os.environ["SHIFTLOG_BOARD"]), clock.zone(os.environ["SHIFTLOG_TIMEZONE"])
    loaded = config()
    return loaded.board, loaded.zone


class People(NamedTuple):
    owner: str
    agents: list[str]


def people() -> People:
    """Who there is. A chat's environment is as old as the chat, so it counts only with no config to read."""
    try:
        loaded = config()
    except ShiftlogError:
        if "SHIFTLOG_BOARD" not in os.environ:
            raise
        return People(
            os.environ.get("SHIFTLOG_OWNER") or "owner", os.environ.get("SHIFTLOG_AGENTS", "").split()
        )
    is_in_chat = "SHIFTLOG_AGENT" in os.environ  # where git may have another user, or be out of reach
    owner = loaded.owner or (is_in_chat and os.environ.get("SHIFTLOG_OWNER")) or loaded.owner_name
    return People(owner, list(loaded.agents))


def config() -> "Config":
    from shiftlog.config.load import load  # `note` in a chat does without it

    return load()
