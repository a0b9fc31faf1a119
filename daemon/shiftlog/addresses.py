"""Where a command finds the home, the daemon and a holder. home.py has every other path.

These are text, since `status` and the hook are run often, and pathlib is slow to import.
"""

import os
import stat

from shiftlog.errors import ShiftlogError

SOCKET_PATH_LIMIT = 103  # macOS; Linux takes 107
AnyPath = str | os.PathLike[str]


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("SHIFTLOG_HOME") or "~/.shiftlog"))


def daemon_lock(home: AnyPath) -> str:
    return os.path.join(home, "state", "daemon.lock")


def daemon_socket(home: AnyPath) -> str:
    return for_socket(os.path.join(home, "state", "daemon.sock"))


def for_socket(wanted: AnyPath) -> str:
    """`wanted`, or a shorter path that stands for it if it is too long for a socket."""
    real = os.fsencode(os.path.realpath(wanted))
    if len(real) <= SOCKET_PATH_LIMIT:
        return os.fsdecode(real)
    from hashlib import sha256

    # Not $TMPDIR: a service and a terminal have different ones.
    folder = f"/tmp/shiftlog-{os.getuid()}"
    if not os.path.lexists(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    made = os.lstat(folder)
    if not stat.S_ISDIR(made.st_mode) or made.st_uid != os.getuid() or made.st_mode & 0o077:
        raise ShiftlogError(f"{folder} is not a private folder of yours. Remove it, or use a shorter home.")
    return f"{folder}/{sha256(real).hexdigest()[:24]}.sock"
