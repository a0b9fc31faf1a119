"""The notes file on disk. It is the user's: its encoding, line ends, mode and symlink all stay."""

import errno
import os
import re
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from shiftlog.errors import ShiftlogError
from shiftlog.platform import host
from shiftlog.system import files, locks
from shiftlog.text.decoding import decode, naming, sniff

SIZE_LIMIT = 100_000_000
_STYLE_SAMPLE = 65536  # bytes at the start of a file that decide its line ends
_TAIL_SAMPLE = 8  # bytes at the end of a file, enough for two Windows line ends in UTF-16
# How often to start again when another program replaces or changes the file meanwhile.
_APPEND_ATTEMPTS = 5
_REWRITE_ATTEMPTS = 20
# Seconds to watch a replaced file: while it is open for writing, and when the system cannot tell if it is.
_KNOWN_WRITER_WAIT = 2.0
_UNKNOWN_WRITER_WAIT = 0.25
_WRITER_POLL = 0.02


class Content(NamedTuple):
    raw: bytes
    modified_at: float | None  # None if there is no file
    path: Path

    @property
    def text(self) -> str:
        with naming(self.path):
            return decode(self.raw)


class Style(NamedTuple):
    """How a file was saved, so that what we add matches it."""

    bom: bytes
    encoding: str
    newline: str

    @classmethod
    def of(cls, raw: bytes) -> "Style":
        bom, encoding = sniff(raw)
        head = raw[len(bom) : _STYLE_SAMPLE].decode(encoding, "replace")
        if head.count("\r\n") > head.count("\n") / 2:
            newline = "\r\n"
        elif "\r" in head and "\n" not in head:
            newline = "\r"
        else:
            newline = "\n"
        return cls(bom, encoding, newline)

    @property
    def lossless_errors(self) -> str:
        """The codec error handler with which invalid bytes survive being decoded and encoded again."""
        return "surrogatepass" if "16" in self.encoding else "surrogateescape"

    def encode(self, added: str) -> bytes:
        # A character that the file's encoding lacks becomes &#1234;, which Markdown shows as itself.
        return added.replace("\n", self.newline).encode(self.encoding, "xmlcharrefreplace")


def read(path: Path) -> Content:
    """The file's bytes and time. A missing file reads as empty."""
    try:
        with _open(path, os.O_RDONLY) as file:
            return Content(file.read(), os.fstat(file.fileno()).st_mtime, path)
    except FileNotFoundError:
        return Content(b"", None, path)


def split(raw: bytes) -> tuple[Style, list[str]]:
    """The lines with their own ends, numbered as the reader numbers them. `join` gives back every byte."""
    style = Style.of(raw)
    try:
        content = raw[len(style.bom) :].decode(style.encoding, style.lossless_errors)
    except UnicodeDecodeError:
        raise ShiftlogError(
            "the notes look like UTF-16 with other text added to the end. Save them again."
        ) from None
    return style, re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", content)


def join(style: Style, rows: list[str]) -> bytes:
    return style.bom + "".join(rows).encode(style.encoding, style.lossless_errors)


def append(path: Path, block: str, unless_present: str | None = None, like: Path | None = None) -> None:
    """Add `block` after a blank line, in one write, unless the file has the text `unless_present`.

    A new file is no more open to others than the file `like`.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = (like.stat().st_mode & 0o666) | 0o600 if like and like.exists() else 0o666
    with locks.on_folder(target.parent), naming(path):
        for _ in range(_APPEND_ATTEMPTS):
            with _open(target, os.O_RDWR | os.O_APPEND | os.O_CREAT, mode) as file:
                raw = file.read()
                style = Style.of(raw)
                if unless_present and style.encode(unless_present) in raw:
                    return
                _write_all(file, style.encode(_gap_after(raw, style) + block), target)
                if _is_current(file, target):
                    return
            unless_present = block  # an editor saved over us, with or without our text
    raise ShiftlogError(f"{path} keeps being replaced by another program.")


def _gap_after(raw: bytes, style: Style) -> str:
    """The line ends that must follow `raw` for it to end in a blank line. An empty file needs none."""
    tail = raw[len(style.bom) :][-_TAIL_SAMPLE:].decode(style.encoding, "replace")
    tail = tail.replace("\r\n", "\n").replace("\r", "\n")
    if not tail or tail.endswith("\n\n"):
        return ""
    return "\n" if tail.endswith("\n") else "\n\n"


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Replace the content in one step. What others append meanwhile, with no lock, is carried over."""
    target = Path(os.path.realpath(path))
    with locks.on_folder(target.parent), naming(path):
        for _ in range(_REWRITE_ATTEMPTS):
            with _open(target, os.O_RDONLY) as old:
                before = old.read()
                after = change(before)
                if after == before:
                    return
                if not os.access(target, os.W_OK):
                    raise PermissionError(errno.EACCES, "Permission denied", str(path))
                with files.staged(target, after) as copy:
                    if not _is_current(old, target) or os.pread(old.fileno(), len(before), 0) != before:
                        continue
                    copy.replace(target)
                _carry_over(old, target)
                return
    raise ShiftlogError(f"{path} keeps being changed by another program.")


def _carry_over(old: BinaryIO, target: Path) -> None:
    """Append to `target` whatever still arrives in the file that it replaced.

    Anyone who opened the file before the swap is still writing to the old one.
    """
    began = time.monotonic()
    while True:
        time.sleep(_WRITER_POLL)
        has_writers = host.has_writers(old.fileno())
        if tail := old.read():
            with _open(target, os.O_RDWR | os.O_APPEND | os.O_CREAT) as new:
                _write_all(new, tail, target)
        wait = _KNOWN_WRITER_WAIT if has_writers else _UNKNOWN_WRITER_WAIT
        if has_writers is False or time.monotonic() - began > wait:
            return


def _open(path: Path, flags: int, mode: int = 0o666) -> BinaryIO:
    """Open a plain file of at most SIZE_LIMIT, and refuse anything else."""
    descriptor = os.open(path, flags | os.O_NONBLOCK, mode)  # so that a pipe cannot hang us
    status = os.fstat(descriptor)
    if stat.S_ISREG(status.st_mode) and status.st_size <= SIZE_LIMIT:
        return open(descriptor, "rb", buffering=0)
    os.close(descriptor)
    if stat.S_ISREG(status.st_mode):
        raise ShiftlogError(f"{path} is larger than the limit of {SIZE_LIMIT // 10**6} MB. Split it.")
    raise ShiftlogError(f"{path} is not a plain file.")


def _write_all(file: BinaryIO, added: bytes, path: Path) -> None:
    """Append `added` and sync it. On failure, take it back, unless someone else has appended too."""
    descriptor, written = file.fileno(), 0
    size = os.fstat(descriptor).st_size
    try:
        while written < len(added):
            written += os.write(descriptor, added[written:])
        os.fsync(descriptor)
    except OSError as error:
        with suppress(OSError):  # half an entry would pass for a whole one
            if os.fstat(descriptor).st_size == size + written:
                os.ftruncate(descriptor, size)
        error.filename = str(path)
        raise


def _is_current(file: BinaryIO, path: Path) -> bool:
    """Whether `path` still names the open file. An editor may have put another in its place."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
