"""The agent's own commands. They need no daemon, socket or journal, as a sandbox reaches none of those."""

import os
import re
import time
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shiftlog import clock
from shiftlog.errors import UsageError
from shiftlog.home import Home
from shiftlog.notes import file, writer
from shiftlog.text import printable


class AgentNotes(NamedTuple):
    agent: str
    notes: Path
    zone: tzinfo


def desk(named: str | None) -> AgentNotes:
    """Inside a chat the environment says it all, so even a broken config cannot cost an entry."""
    own = os.environ.get("SHIFTLOG_AGENT")
    name = named or own
    if not name:
        raise UsageError("which agent? Add --agent NAME. Inside a supervised chat that is not needed.")
    if name == own and os.environ.get("SHIFTLOG_NOTES") and "SHIFTLOG_TIMEZONE" in os.environ:
        return AgentNotes(
            name, Path(os.environ["SHIFTLOG_NOTES"]), clock.zone(os.environ["SHIFTLOG_TIMEZONE"])
        )
    from shiftlog.config.load import load

    config = load(Home.find())
    return AgentNotes(name, config.agent(name).notes, config.zone)


def note(at: AgentNotes, said: str) -> None:
    writer.add_entry(at.notes, at.agent, said, time.time(), at.zone)


def pickup(at: AgentNotes, code: str, found: str) -> None:
    writer.sign(at.notes, at.agent, code, found, time.time(), at.zone)


def read(at: AgentNotes, what: str) -> str:
    from shiftlog.notes import archive

    home = Home.find()
    paths = {"notes": at.notes, "catch-up": home.catch_up_file(at.agent), "seed": home.seed_file(at.agent)}
    if what not in paths and not re.fullmatch(r"\d{4}-\d\d|lost", what):
        raise UsageError(f'"{what}" is not notes, catch-up, seed, or a month such as 2026-10.')
    path = paths.get(what) or archive.folder(at.notes) / f"{what}.md"
    path.stat()  # a missing file is an error here, not empty text
    return printable(file.read(path).text)


def hold(at: AgentNotes, seconds: float, reason: str) -> float | None:
    """When the hold will end. Zero seconds ends it now."""
    from shiftlog.notes import hold as holds

    if seconds:
        return holds.put(at.notes, at.agent, seconds, reason, time.time()).until
    holds.path(at.notes, at.agent).unlink(missing_ok=True)
    return None


def board() -> tuple[Path, tzinfo]:
    if os.environ.get("SHIFTLOG_BOARD") and "SHIFTLOG_TIMEZONE" in os.environ:
        return Path(os.environ["SHIFTLOG_BOARD"]), clock.zone(os.environ["SHIFTLOG_TIMEZONE"])
    from shiftlog.config.load import load

    config = load(Home.find())
    return config.board, config.zone


def post(author: str | None, to: str | None, said: str) -> Path:
    """People post too, so neither name need be an agent's."""
    from getpass import getuser

    if to is not None and not re.fullmatch(r"[\w.-]{1,40}", to):
        raise UsageError(f'"{to}" is not a name. --to takes one agent or person.')
    path, zone = board()
    text = f"To {to}: {said.strip()}" if to and said.strip() else said
    writer.add_entry(path, author or os.environ.get("SHIFTLOG_AGENT") or getuser(), text, time.time(), zone)
    return path
