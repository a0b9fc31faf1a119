"""Opening the notebook for a command: which one, in whose name, and in what time zone."""

import getpass
import os
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

from shiftlog import addresses
from shiftlog.book.notebook import Notebook
from shiftlog.book.place import Place, find_place
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.system import git
from shiftlog.text.formatting import one_line
from shiftlog.times import clock

_HARNESS_BY_VARIABLE = {"CLAUDECODE": "claude", "CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini"}


def open_book(by: str | None, *, needs_actor: bool, or_global: bool = False) -> Notebook:
    """Open the notebook of the current folder. With `or_global`, the global one need not exist yet.

    The actor's name is looked up only if it is needed, since that may run git.
    """
    place = find_place(".", addresses.home())
    if place is None and or_global:
        place = Place(None, addresses.home())
    if place is None:
        raise UsageError("there is no notebook here or above. Make one with `shiftlog book init`.")
    harness = next((name for variable, name in _HARNESS_BY_VARIABLE.items() if variable in os.environ), None)
    is_agent = bool(harness or os.environ.get("SHIFTLOG_AGENT"))
    return Notebook(place, _actor(by) if needs_actor else "", zone(), via=harness, is_agent=is_agent)


def zone() -> tzinfo:
    """The time zone of $SHIFTLOG_TIMEZONE, else of the config, else of the machine."""
    if "SHIFTLOG_TIMEZONE" not in os.environ:
        with suppress(ShiftlogError):  # the notebook needs no config
            return load(Home.find()).zone
    return clock.zone(os.environ.get("SHIFTLOG_TIMEZONE"))


def _actor(by: str | None) -> str:
    """The notebook needs no config. Unless one names the owner, they are this project's git user."""
    name = by or os.environ.get("SHIFTLOG_AGENT")
    if not name:
        with suppress(ShiftlogError):
            name = load(Home.find()).owner
    if not name:
        with suppress(git.GitError):
            name = git.run(Path(), "config", "user.name").text
    return one_line(name or "", 60) or getpass.getuser()
