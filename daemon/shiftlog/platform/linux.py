"""Linux's side of the platform."""

import fcntl
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Literal

Condition = Literal["running", "suspended", "gone"]

DEFAULT_LANG = "C.UTF-8"
ADOPTS_ORPHANS = True
SERVICE_MANAGER = "systemd"
NO_ROUTE_ADVICE = ""  # for "No route to host"

_PR_SET_CHILD_SUBREAPER = 36
_M_ARENA_MAX = -8
_F_SETSIG, _F_SETLEASE = 10, 1024


@cache
def boot_id() -> str:
    """A name for this boot, which no other has."""
    return _read("/proc/sys/kernel/random/boot_id").decode().strip()


def login_session() -> int | None:
    """The id of this process's login session, on a system where it matters. Always None on Linux."""
    return None


def is_shutting_down(run: Callable[..., tuple[int, str]]) -> bool:
    return run("systemctl", "is-system-running")[1] == "stopping"


def keychain_item(run: Callable[..., tuple[int, str]], item: str, user: str) -> str | None:
    """The content of an item in the login keychain. Linux has none."""
    return None


def settings(run: Callable[..., tuple[int, str]], user: str) -> list[tuple[str, bool, str, str, str]]:
    """The machine's own settings that bear on running unattended.

    Each has a name, whether it is right, what to say if it is and if it is not, and how to mend it.
    """
    return []


def guarded(paths: Iterable[str], user_home: str) -> list[str] | None:
    """Those of `paths` that a service may be kept out of. None where the system guards no folder."""
    return None


def true_spelling(path: str) -> str:
    """An absolute path, with each name spelt as the file system has it."""
    return path


def is_app(pid: int) -> bool:
    """Whether the desktop started this process, perhaps at a chat's request."""
    return False


def birth(pid: int) -> float | None:
    """When a process began, in a unit that setting the clock does not move. None if it is gone."""
    fields = _stat(pid)
    return float(fields[19]) if fields else None


def condition(pid: int, born: float | None = None) -> Condition:
    """Whether a process is running, suspended or gone. With `born`, a reused pid counts as gone."""
    fields = _stat(pid)
    if not fields or fields[0] in b"ZX" or born not in (None, float(fields[19])):
        return "gone"
    return "suspended" if fields[0] in b"Tt" else "running"


def parent_and_launch(pid: int) -> tuple[int, list[str], dict[str, str]]:
    """A process's parent, and the command and variables that it was started with. What is hidden is empty."""

    def words(name: str) -> list[str]:
        try:
            return os.fsdecode(_read(f"/proc/{pid}/{name}")).removesuffix("\0").split("\0")
        except OSError:
            return []

    fields = _stat(pid)
    variables = dict(word.partition("=")[::2] for word in words("environ"))
    return int(fields[1]) if fields else 0, words("cmdline"), variables


def _stat(pid: int) -> list[bytes]:
    try:
        return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    except OSError:
        return []


def family(root: int) -> list[int] | None:
    """A process and its descendants, far quicker than by the whole table. None if that cannot be done."""
    pids = [root]
    try:
        for pid in pids:
            for thread in os.listdir(f"/proc/{pid}/task"):
                pids += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    except OSError:
        return None
    return pids


def adopt_orphans() -> bool:
    """Make this process the parent of its descendants' orphans, so that none can slip away."""
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def has_writers(descriptor: int) -> bool | None:
    """Whether anyone has this file open for writing. None if that cannot be told.

    The kernel grants a read lease only on a file that nobody has open for writing.
    """
    import signal

    try:
        fcntl.fcntl(descriptor, _F_SETSIG, signal.SIGURG)  # a broken lease would otherwise kill us
        fcntl.fcntl(descriptor, _F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, _F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) or None
    return False


def share_one_heap() -> None:
    """Make all threads use one heap. glibc gives busy ones a heap each, and never hands them back."""
    import ctypes

    with suppress(AttributeError):  # not glibc
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
