"""Hears from a holder when its chat prints or ends, so that an idle chat costs nothing."""

import asyncio
from collections.abc import Callable

from shiftlog.terminal import protocol
from shiftlog.terminal.client import HolderClient
from shiftlog.terminal.protocol import Connection

_NEVER = 2**62


class OutputWaiter:
    def __init__(self, holder: HolderClient, ring: Callable[[bool], None]) -> None:
        """`ring` is told whether the chat has ended."""
        self._holder = holder
        self._ring = ring
        self._connection: Connection | None = None

    def arm(self, seen: int) -> bool:
        """Ring once, when output passes `seen`; and at the end, whatever happens."""
        try:
            if self._connection is None:
                self._connection = self._holder.connect(timeout=0)
                asyncio.get_running_loop().add_reader(self._connection.socket, self._heard)
            self._connection.send("wait", since=seen)
        except OSError:
            self.close()
        return self._connection is not None

    def close(self) -> None:
        if self._connection:
            asyncio.get_running_loop().remove_reader(self._connection.socket)
            self._connection.socket.close()
            self._connection = None

    def _heard(self) -> None:
        assert self._connection
        ended = False
        try:
            self._connection.fill()
            while answer := protocol.take_frame(self._connection.buffer):
                ended |= answer[0]["exit"] is not None
        except BlockingIOError:
            return
        except OSError:
            ended = True
        if ended or not self.arm(_NEVER):
            self.close()
        self._ring(self._connection is None)
