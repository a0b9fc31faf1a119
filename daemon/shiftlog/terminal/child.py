"""The chat's process and its terminal, as the holder sees them."""

import fcntl
import os
import select
import signal
import struct
import termios
import time
from contextlib import suppress


class Child:
    """The chat's process.

    pexpect only starts it, since pexpect's reads, sends and `isalive` can all block.
    """

    def __init__(self, pid: int, fd: int, device: str, size: tuple[int, int]) -> None:
        """`fd` is our end of the chat's terminal, and `device` the path of the chat's end."""
        self.pid = pid
        self.fd = fd
        self.size = size
        self.open = True
        self.exit: int | None = None  # negative for a signal
        self.pending = bytearray()
        self._device = device
        self._written_at: float | None = None  # of the oldest input that the chat may not have read
        os.set_blocking(self.fd, False)

    def read(self) -> bytes:
        try:
            chunk = os.read(self.fd, 65536)
        except BlockingIOError:
            return b""
        except OSError:  # Linux's way of saying what macOS says with b""
            chunk = b""
        self.open = bool(chunk)
        return chunk

    def write(self, keys: bytes = b"") -> None:
        """Queue `keys` and pass on as much as the terminal takes."""
        self.pending += keys
        self._written_at = self.unread_since() or time.time()
        try:
            del self.pending[: os.write(self.fd, self.pending[:4096])]
        except BlockingIOError:
            pass
        except OSError:
            self.pending.clear()

    def unread_since(self) -> float | None:
        """Since when input has lain in the terminal unread.

        None if it is all read, or that cannot be told.
        """
        if self._written_at is not None:
            try:
                chats_end = os.open(self._device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
            except OSError:
                return None
            if not select.select([chats_end], [], [], 0)[0]:
                self._written_at = None
            os.close(chats_end)
        return self._written_at

    def reap(self) -> bool:
        """Collect every dead child, adopted ones too. True while any lives."""
        try:
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] == self.pid and self.exit is None:
                    self.exit = os.waitstatus_to_exitcode(found[1])
        except ChildProcessError:
            return False
        return True

    def signal(self, number: int) -> None:
        if self.exit is None:  # not reaped, so the pid cannot have been reused
            os.kill(self.pid, number)
            os.kill(self.pid, signal.SIGCONT)

    def resize(self, rows: int, columns: int) -> None:
        with suppress(OSError):
            fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def is_canonical(self) -> bool:
        try:
            return bool(termios.tcgetattr(self.fd)[3] & termios.ICANON)
        except termios.error:
            return False
