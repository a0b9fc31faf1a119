"""macOS's side of the platform. linux.py says what each function is for. No Mac has run this."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Literal

Condition = Literal["running", "suspended", "gone"]

DEFAULT_LANG = "en_US.UTF-8"
ADOPTS_ORPHANS = False
SERVICE_MANAGER = "launchd"
NO_ROUTE_ADVICE = (
    "macOS may be keeping the service off the local network, even where Terminal gets through. Allow "
    "shiftlog's Python in System Settings > Privacy & Security > Local Network."
)

_LAUNCHD = 1  # its pid, and the number of the session that all its jobs share
_GUARDED = ("Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


@cache
def boot_id() -> str:
    """A unique name for this boot. It is not the boot time, which macOS moves whenever the clock is set."""
    from shiftlog.system import programs

    return programs.run(["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"], 30).text.strip()


def login_session() -> int | None:
    """This process's audit session. Once that ends, the process can never look up a host or a user."""
    import ctypes

    # auditinfo_addr_t, as twelve 32-bit words: user (1), mask (2), terminal (6), session (1), flags (2).
    audit_info = (ctypes.c_int32 * 12)()
    try:
        failed = ctypes.CDLL(None).getaudit_addr(audit_info, ctypes.sizeof(audit_info))
    except AttributeError:
        return None
    return None if failed else int(audit_info[9])


def is_shutting_down(run: Callable[..., tuple[int, str]]) -> bool:
    """Always False, since macOS has no way to ask whether it is shutting down."""
    return False


def keychain_item(run: Callable[..., tuple[int, str]], item: str, user: str) -> str | None:
    code, text = run("/usr/bin/security", "find-generic-password", "-s", item, "-a", user, "-w")
    return None if code else text


def settings(run: Callable[..., tuple[int, str]], user: str) -> list[tuple[str, bool, str, str, str]]:
    import re

    power = run("/usr/bin/pmset", "-g")[1]
    login = run("/usr/bin/defaults", "read", "/Library/Preferences/com.apple.loginwindow", "autoLoginUser")
    return [
        (
            "keychain",
            run("/usr/bin/security", "show-keychain-info")[0] == 0,
            "The login keychain is unlocked.",
            "The login keychain is locked here, so a harness may find itself logged out.",
            "Log in at the Mac's own screen, or put a token in an `env_file` (see `claude setup-token`).",
        ),
        (
            "auto-login",
            login == (0, user),
            "You are logged in by yourself after a restart.",
            "After a restart, nothing runs until you log in.",
            "System Settings > Users & Groups > Automatically log in as.",
        ),
        (
            "FileVault",
            "FileVault is Off" in run("/usr/bin/fdesetup", "status")[1],
            "It is off, so the Mac asks for no password as it starts.",
            "With FileVault, the Mac waits for a password after a power cut.",
            "If that is not what you want, turn it off. Otherwise set `heartbeat_url`, to hear of it.",
        ),
        (
            "power cut",
            bool(re.search(r"(?m)^\s*autorestart\s+1\b", power)),
            "The Mac starts by itself when the power comes back.",
            "After a power cut, the Mac stays off until someone presses its button.",
            "sudo pmset autorestart 1",
        ),
        (
            "sleep",
            bool(re.search(r"(?m)^\s*(sleep\s+0|SleepDisabled\s+1)\b", power)),
            "The Mac does not sleep.",
            "The Mac goes to sleep, and the chats with it.",
            "sudo pmset -c sleep 0",
        ),
    ]


def guarded(paths: Iterable[str], user_home: str) -> list[str] | None:
    return [path for path in paths if _is_guarded(os.path.realpath(path), os.path.realpath(user_home))]


def _is_guarded(path: str, user_home: str) -> bool:
    folders = (*(f"{user_home}/{name}/" for name in _GUARDED), "/Volumes/")
    return _folded(f"{path}/").startswith(tuple(map(_folded, folders)))


def true_spelling(path: str) -> str:
    """An absolute path, with each name spelt as the file system has it.

    Paths ignore case and the form of an accent, but file events, git and a harness's settings do not. A
    guarded folder is not listed, since that can wait for a click at the Mac's screen.
    """
    spelt, user_home = "/", os.path.expanduser("~")
    for name in filter(None, path.split("/")):
        can_look = not _is_guarded(spelt, user_home) and os.path.lexists(os.path.join(spelt, name))
        spelt = os.path.join(spelt, _as_listed(spelt, name) if can_look else name)
    return spelt


def _as_listed(folder: str, name: str) -> str:
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names:
        return name
    return next((listed for listed in names if _folded(listed) == _folded(name)), name)


def _folded(name: str) -> str:
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()


def is_app(pid: int) -> bool:
    """Whether the desktop started this process.

    `open` hands the caller's environment to launchd. A framework's Python is a bundle, but no app.
    """
    import psutil

    try:
        process = psutil.Process(pid)
        if os.getsid(pid) == _LAUNCHD:
            return True
        program = process.exe() if process.ppid() == _LAUNCHD else ""
    except (psutil.Error, OSError, SystemError):
        return False
    return ".app/Contents/MacOS/" in program and "/Python.app/" not in program


def birth(pid: int) -> float | None:
    """When a process began, by the value that psutil itself compares processes by.

    psutil's public `create_time` moves when the clock is set.
    """
    import psutil

    try:
        return float(psutil.Process(pid)._proc.create_time(monotonic=True))  # type: ignore[attr-defined]
    except (psutil.Error, OSError, SystemError):
        return None


def condition(pid: int, born: float | None = None) -> Condition:
    import psutil

    try:
        status = psutil.Process(pid).status()
    except (psutil.Error, OSError, SystemError):
        return "gone"
    if status == psutil.STATUS_ZOMBIE or born not in (None, birth(pid)):
        return "gone"
    return "suspended" if status == psutil.STATUS_STOPPED else "running"


def parent_and_launch(pid: int) -> tuple[int, list[str], dict[str, str]]:
    import psutil

    parent, command, variables = 0, list[str](), dict[str, str]()
    with suppress(psutil.Error, OSError, SystemError):
        process = psutil.Process(pid)
        parent = process.ppid()
        command = process.cmdline()
        variables = process.environ()
    return parent, command, variables


def family(root: int) -> list[int] | None:
    return None


def adopt_orphans() -> bool:
    return False


def has_writers(descriptor: int) -> bool | None:
    return None


def share_one_heap() -> None:
    """Do nothing, since macOS's allocator keeps no heap for each thread."""
