"""Writes that are whole or not at all, and locks that end with their process."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shiftlog.errors import ShiftlogError

LOCK_WAIT = 20.0


@contextmanager
def staged(target: Path, content: bytes, mode: int = 0o600) -> Iterator[Path]:
    """A finished copy beside `target`, with its mode and owner, ready to be renamed over it."""
    copy = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            with suppress(FileNotFoundError, PermissionError):
                old = target.stat()
                mode = old.st_mode & 0o7777
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield copy
    except OSError as error:
        error.filename = str(target)
        raise
    finally:
        copy.unlink(missing_ok=True)


def write(path: Path, content: str | bytes, mode: int = 0o600) -> None:
    """Replace a file in one step. A symlink stays a symlink."""
    raw = content.encode("utf-8") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    with suppress(OSError):
        if target.stat().st_size == len(raw) and target.read_bytes() == raw:
            return
    target.parent.mkdir(parents=True, exist_ok=True)
    with staged(target, raw, mode) as copy:
        copy.replace(target)


@contextmanager
def folder_lock(folder: Path, patience: float = LOCK_WAIT) -> Iterator[None]:
    """Exclude other writers. Locking the folder itself leaves no lock file in the user's project."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(descriptor, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise ShiftlogError(f"{folder} has been locked by another program for {patience:.0f}s.")
            time.sleep(0.005)
        yield
    finally:
        os.close(descriptor)


def claim(path: Path) -> int | None:
    """Hold `path` until the descriptor is closed, and write our pid in it. None if it is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(20):  # `claimant` takes the lock for an instant
        if _try_lock(descriptor, fcntl.LOCK_EX):
            with suppress(OSError):  # a full disk must not stop the owner
                os.pwrite(descriptor, b"%-12d" % os.getpid(), 0)
            return descriptor
        time.sleep(0.01)
    os.close(descriptor)
    return None


def claimant(path: Path) -> int | None:
    """The pid that holds `path` (0 if it has not said), or None if nobody does."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return None
    try:
        if _try_lock(descriptor, fcntl.LOCK_SH):
            return None
        written = os.read(descriptor, 12).strip()
        return int(written) if written.isdigit() else 0
    finally:
        os.close(descriptor)


def signature(path: Path) -> str:
    """Changes whenever the file does. Empty if it cannot be seen."""
    try:
        found = path.stat()
    except OSError:
        return ""
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
