"""Opening the notebook for a command: which one, in whose name, and in what time zone."""

import getpass
import os
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path

from shiftlog.book.notebook import Notebook
from shiftlog.book.place import Place, find_place
from shiftlog.cli.arguments import Arguments
from shiftlog.config.load import load
from shiftlog.errors import ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.system import git
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

_HARNESS_BY_VARIABLE = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "OPENCODE": "opencode",
    "PI_CODING_AGENT": "pi",
}


def open_book(args: Arguments, *, needs_actor: bool, or_global: bool = False) -> Notebook:
    """Open the notebook of the current folder. With `or_global`, the global one need not exist yet.

    The actor's name is looked up only if it is needed, since that may run git.
    """
    by = args.by
    args.caller.require_self(by, "write only in its own name")
    place = find_place(".", str(Home.find().root))
    if place is None and or_global:
        place = Place(None, str(Home.find().root))
    if place is None:
        raise UsageError("there is no notebook here or above. Make one with `shiftlog book init`.")
    harness = next((name for variable, name in _HARNESS_BY_VARIABLE.items() if variable in os.environ), None)
    is_agent = bool(harness or args.caller.agent)
    return Notebook(
        place,
        _actor(args.caller.agent or by) if needs_actor else "",
        zone(),
        args.clock,
        via=harness,
        is_agent=is_agent,
    )


def zone() -> tzinfo:
    """The time zone of $SHIFTLOG_TIMEZONE, else of the config, else of the machine."""
    if "SHIFTLOG_TIMEZONE" not in os.environ:
        with suppress(ShiftlogError):  # the notebook needs no config
            return load(Home.find()).zone
    return local_time.zone(os.environ.get("SHIFTLOG_TIMEZONE"))


def _actor(name: str | None) -> str:
    """The name of whoever is acting.

    The notebook needs no config. Unless a config names the owner, the owner is this project's git user.

    The notebook needs no config, and unless one names the owner, they are this project's git user.
    """
    if not name:
        with suppress(ShiftlogError):
            name = load(Home.find()).owner
    if not name:
        with suppress(git.GitError):
            name = git.run(Path(), "config", "user.name").text
    return one_line(name or "", 60) or getpass.getuser()
