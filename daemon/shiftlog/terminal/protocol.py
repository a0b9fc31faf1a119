"""The wire format of holders and of the daemon's control socket.

A frame is one line of JSON; if it has "bytes", that many raw bytes follow. A holder outlives
upgrades, so fields and requests may be added, never changed. A request's "op" is one of:

status: pids, exit status, size, title, modes, viewers, and the times of the last output, input and key.
read: the status, and output from byte `since`. With `gap`, some was dropped, and its modes come first.
wait: answers when output passes `since`, or the chat ends.
attach, keys, resize: streams output to a viewer; takes its keys and size.
repaint: narrows the terminal by a column until the chat redraws.
lease, write: one writer at a time. A write is done once for each `id`, and only if output ends at `seen`.
keep: remembers a little text, such as a draft.
signal, orphans, release: TERM or KILL to the chat; whether any process is left; exit once the chat has.

Every holder has this in memory, so it does without `typing`, and without `socket`'s wrapper of `_socket`.
"""

from __future__ import annotations

import json
import os
from _socket import AF_UNIX, socket
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Header = dict[str, Any]
else:
    Header = dict

VERSION = 1
FRAME_LIMIT = 2_000_000
_RECEIVE_SIZE = 256 * 1024  # as much as a holder keeps of its output


def frame(header: Header, payload: bytes = b"") -> bytes:
    if payload:
        header = {**header, "bytes": len(payload)}
    return json.dumps(header).encode() + b"\n" + payload


def take_frame(buffer: bytearray, limit: int = FRAME_LIMIT) -> tuple[Header, bytes] | None:
    """Remove one whole frame from the front of `buffer`. Raises ValueError on nonsense."""
    header_end = buffer.find(b"\n")
    if header_end < 0:
        if len(buffer) > limit:
            raise ValueError("frame too long")
        return None
    header = json.loads(buffer[:header_end])
    length = header.get("bytes", 0) if isinstance(header, dict) else None
    if not isinstance(length, int) or not 0 <= length <= FRAME_LIMIT:
        raise ValueError("not a frame")
    frame_end = header_end + 1 + length
    if len(buffer) < frame_end:
        return None
    payload = bytes(buffer[header_end + 1 : frame_end])
    del buffer[:frame_end]
    return header, payload


def listen(path: str | os.PathLike[str]) -> socket:
    """A socket that only its owner can reach. The caller holds the lock that goes with `path`."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(path)
    server = socket(AF_UNIX)
    server.bind(os.fspath(path))
    os.chmod(path, 0o600)  # before listen(), so nobody can have connected
    server.listen(128)
    server.setblocking(False)
    return server


class Connection:
    """The calling end. Every failure is an OSError."""

    def __init__(self, path: os.PathLike[str], timeout: float | None = 10.0) -> None:
        self.socket = socket(AF_UNIX)
        self.buffer = bytearray()
        try:
            self.socket.settimeout(timeout)
            self.socket.connect(os.fspath(path))
        except OSError:
            self.socket.close()
            raise

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, op: str, payload: bytes = b"", **fields: Any) -> None:
        self.socket.sendall(frame({"op": op, "version": VERSION, **fields}, payload))

    def fill(self) -> None:
        """Wait for more bytes, and add them to `buffer`."""
        chunk = self.socket.recv(_RECEIVE_SIZE)
        if not chunk:
            raise ConnectionResetError("the other end has gone")
        self.buffer += chunk

    def ask(self, op: str, payload: bytes = b"", **fields: Any) -> tuple[Header, bytes]:
        """Send a request, and return the next frame that arrives."""
        self.send(op, payload, **fields)
        while (answer := take_frame(self.buffer)) is None:
            self.fill()
        return answer
