"""What goes wrong when a harness is started through a script or in a container."""

from contextlib import suppress
from pathlib import Path

import psutil

from shiftlog.harness.chat import Chat
from shiftlog.home import Home
from shiftlog.terminal.processes import UNREADABLE
from shiftlog.text.formatting import squeezed

_RUNTIMES = ("node", "bun")  # these show a harness that is a script as an argument of their own


def fault(chat: Chat, pid: int) -> str:
    """What a wrapper keeps from a chat that has had a turn, and why.

    Empty if nothing is known to be wrong.
    """
    profile, settings = chat.profile, chat.settings
    flag = next((word for word in profile.arguments if word.startswith("--")), None)
    if not (profile.command and flag) or chat.events.prompted_at is not None:
        return ""
    program = Path(profile.command[0]).name
    words = [] if profile.hides_arguments else _command_of(program, pid)
    if words and flag not in words:
        return (
            f"{settings.wrapper or 'A script'} did not pass shiftlog's arguments on to "
            f"{program}, so the chat "
            "lacks its standing instructions and its leave to write notes."
        )
    if not words and settings.wrapper and settings.hooks:
        return (
            f"No hook has reported from behind {settings.wrapper}. It drops shiftlog's arguments, or hides "
            "shiftlog's home or its Python from the chat."
        )
    return ""


def _command_of(program: str, pid: int) -> list[str]:
    """The command line of the first process under `pid` that is the harness itself."""
    with suppress(*UNREADABLE):
        chat = psutil.Process(pid)
        for process in sorted((chat, *chat.children(recursive=True)), key=lambda found: len(found.parents())):
            names = [Path(word).name for word in process.cmdline()]
            if names[:1] == [program] or (names and names[0] in _RUNTIMES and program in names[1:4]):
                return process.cmdline()
    return []


def why_it_died(wrapper: str | None, home: Home, screen: str) -> str:
    """Why a wrapped chat died at once, if its screen names a file of ours that it could not find."""
    if wrapper and squeezed(str(home.state)) in squeezed(screen):
        return f"Behind {wrapper} it seems not to see {home.root}, which it needs at that very path."
    return ""
