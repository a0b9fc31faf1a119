"""Hears from a holder when its chat prints or ends, so that an idle chat costs nothing."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from shiftlog.terminal import protocol
from shiftlog.terminal.protocol import Connection

_NEVER = 2**62


class OutputWaiter:
    def __init__(self, heard: Callable[[bool], None]) -> None:
        """`heard` is called at output or at the end, with whether the chat has ended."""
        self._heard = heard
        self._connection: Connection | None = None

    def wait_past(self, address: Path, seen: int) -> bool:
        """Ask to hear once, when output passes `seen`, and at the end. Returns whether that was possible."""
        try:
            if self._connection is None:
                self._connection = Connection(address, timeout=0)  # which never blocks
                asyncio.get_running_loop().add_reader(self._connection.socket, self._read, address)
            self._connection.send("wait", since=seen)
        except OSError:
            self.close()
        return self._connection is not None

    def close(self) -> None:
        if self._connection:
            asyncio.get_running_loop().remove_reader(self._connection.socket)
            self._connection.socket.close()
            self._connection = None

    def _read(self, address: Path) -> None:
        assert self._connection
        ended = False
        try:
            self._connection.fill()
            while answer := protocol.take_frame(self._connection.buffer):
                ended |= answer[0]["exit"] is not None
        except BlockingIOError:
            return
        except (OSError, ValueError, KeyError):
            ended = True
        if ended or not self.wait_past(address, _NEVER):
            self.close()
        self._heard(self._connection is None)
