"""Where an agent's own commands read and write.

Inside a chat, variables give the paths. So the commands need no daemon, socket or journal, none of which a
sandbox reaches, and even a broken config cannot cost an entry.
"""

from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.messages import caller
from shiftlog.notes import marks
from shiftlog.times import local_time

if TYPE_CHECKING:
    from shiftlog.config.schema import Config


class AgentNotes(NamedTuple):
    agent: str
    path: Path
    zone: tzinfo


def notes_of(named: str | None) -> AgentNotes:
    """The notes of the agent named, or else of the one whose chat this is."""
    own, variables = caller.current()
    if not (name := named or own):
        raise UsageError("which agent? Add --agent NAME. Inside a supervised chat that is not needed.")
    if (
        own
        and name.casefold() == own.casefold()
        and {"SHIFTLOG_NOTES", "SHIFTLOG_TIMEZONE"} <= variables.keys()
    ):
        return AgentNotes(
            own, Path(variables["SHIFTLOG_NOTES"]), local_time.zone(variables["SHIFTLOG_TIMEZONE"])
        )
    loaded = config()
    agent = loaded.agent(name)
    return AgentNotes(agent.name, agent.notes, loaded.zone)


def only_agent() -> str:
    """The agent that is meant when none is named."""
    if len(names := list(config().agents)) != 1:
        raise UsageError(f"which agent? Add --agent NAME. The agents are: {', '.join(names) or 'none yet'}.")
    return names[0]


def author() -> str:
    """The name under which the caller writes in an agent's notes."""
    return caller.current().agent or people().owner + marks.OWNER


def board() -> tuple[Path, tzinfo]:
    """The board's file, and the zone of its stamps."""
    variables = caller.current().variables
    if variables.get("SHIFTLOG_BOARD") and "SHIFTLOG_TIMEZONE" in variables:
        return Path(variables["SHIFTLOG_BOARD"]), local_time.zone(variables["SHIFTLOG_TIMEZONE"])
    loaded = config()
    return loaded.board, loaded.zone


class People(NamedTuple):
    owner: str
    agents: list[str]

    def known_as(self, name: str) -> str | None:
        """The agent or owner that goes by `name`, in any case."""
        names = {"owner": self.owner} | {each.casefold(): each for each in (self.owner, *self.agents)}
        return names.get(name.casefold())


def people() -> People:
    """The owner and the agents, from the config. A chat's variables may be stale, so they are a fallback."""
    own, variables = caller.current()
    try:
        loaded = config()
    except ShiftlogError:
        if "SHIFTLOG_BOARD" not in variables:
            raise
        return People(
            variables.get("SHIFTLOG_OWNER") or "owner", variables.get("SHIFTLOG_AGENTS", "").split()
        )
    # In a chat, git may have another user, or be out of reach.
    owner = loaded.owner or (own and variables.get("SHIFTLOG_OWNER")) or loaded.owner_name
    return People(owner, list(loaded.agents))


def config() -> "Config":
    from shiftlog.config.load import load  # `note` in a chat does without it

    return load()
