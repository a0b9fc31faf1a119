"""Locks that end with their process. Holders load this, so it does without pathlib."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shiftlog.errors import ShiftlogError

LOCK_WAIT = 20.0
_CLAIM_ATTEMPTS = 20  # `claimant` takes the lock for an instant, so one refusal proves nothing
_PID_WIDTH = 12  # a pid is padded to this, so that it overwrites all of the one before


@contextmanager
def on_folder(folder: str | os.PathLike[str], timeout: float = LOCK_WAIT) -> Iterator[None]:
    """Exclude other writers. Locking the folder itself leaves no lock file in the user's project."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        deadline = time.monotonic() + timeout
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise ShiftlogError(f"{folder} has been locked by another program for {timeout:.0f}s.")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def claim(path: str | os.PathLike[str]) -> int | None:
    """Hold `path` until the descriptor is closed, and write our pid in it. None if it is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(_CLAIM_ATTEMPTS):
        if _try_lock(descriptor, fcntl.LOCK_EX):
            sign(descriptor)
            return descriptor
        time.sleep(0.01)
    os.close(descriptor)
    return None


def sign(descriptor: int) -> None:
    """Write our pid in a lock that we hold."""
    with suppress(OSError):  # a full disk must not stop the owner
        os.pwrite(descriptor, str(os.getpid()).ljust(_PID_WIDTH).encode(), 0)


def claimant(path: str | os.PathLike[str]) -> int | None:
    """The pid that holds `path` (0 if it has not said), or None if nobody does."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return None
    try:
        if _try_lock(descriptor, fcntl.LOCK_SH):
            return None
        digits = os.read(descriptor, _PID_WIDTH).strip()
        return int(digits) if digits.isdigit() else 0
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
