"""The owner's name, where the config gives none."""

import getpass
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from shiftlog.system import programs
from shiftlog.text.decoding import decode
from shiftlog.text.formatting import one_line

ANY_OWNER = "owner"  # it stands for the owner, whatever their name


def default_name(agents: Collection[str]) -> str:
    """The owner's default name: git's user, or else the login name. An agent's name is passed over."""
    names = []
    with suppress(OSError):  # outside any repository, so that it is the same from every folder
        names.append(decode(programs.run(["git", "config", "user.name"], 5, cwd=Path("/")).stdout))
    with suppress(OSError, KeyError):
        names.append(getpass.getuser())
    taken = {"", "shiftlog", *map(str.casefold, agents)}
    fit = (one_line(name.translate(dict.fromkeys(map(ord, "[]"))), 60) for name in names)
    return next((name for name in fit if name.casefold() not in taken), ANY_OWNER)
