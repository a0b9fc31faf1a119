"""Writes that are whole or not at all, and a way to tell that a file has changed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NAME_LIMIT = 100  # characters of the target's name in its copy's, which must not grow too long


@contextmanager
def staged(target: Path, content: bytes, mode: int = 0o600) -> Iterator[Path]:
    """A finished copy beside `target`, with its mode and owner, ready to be renamed over it."""
    copy = target.with_name(f".{target.name[:_NAME_LIMIT]}.{os.urandom(4).hex()}.tmp")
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
    """Replace a file in one step, unless it has this content. A symlink stays; `mode` is for a new file."""
    raw = content.encode("utf-8") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    with suppress(OSError):
        if target.stat().st_size == len(raw) and target.read_bytes() == raw:
            return
    target.parent.mkdir(parents=True, exist_ok=True)
    with staged(target, raw, mode) as copy:
        copy.replace(target)


def fingerprint(path: Path) -> str:
    """Text that changes whenever the file does. It is empty if the file cannot be seen."""
    try:
        stat = path.stat()
    except OSError:
        return ""
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
