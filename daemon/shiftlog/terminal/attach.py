"""Sitting at a chat: this terminal becomes the chat's, until the detach key."""

import os
import re
import select
import signal
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shiftlog.terminal import protocol
from shiftlog.terminal.client import Holding, Status
from shiftlog.terminal.protocol import Connection
from shiftlog.terminal.recording import Modes

DETACH_KEY = "Ctrl-]"
# Ctrl-] as a plain byte, in the kitty keyboard protocol, and under xterm's modifyOtherKeys.
_DETACH = re.compile(rb"\x1d|\x1b\[93(?::\d*)*;(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;93~")
# Replaying an old question would make this terminal type its answer into the chat.
_QUERY = re.compile(
    rb"\x1b\[[>=]?0?[cq]|\x1b\[\??\d+n|\x1b\[\?u|\x1b\[\??\d+\$p|\x1b\[(?:1[3-9]|2[01])t|\x1b\[(?:\?4|>4;\?)m"
    rb"|\x1b\](?:[\d;]+\?|52;[^\x07\x1b]*|(?:9|99|777);[^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b(?:P[+$]q|_G)[^\x1b]*\x1b\\"
)
_CLEAR = b"\x1b[H\x1b[2J"


def attach(holding: Holding) -> bool:
    """True if the person detached, False if the chat ended."""
    shown = Modes()
    with holding.connect() as connection, _raw_terminal(shown) as resized, suppress(ConnectionError):
        Status.of(connection.ask("attach")[0])
        _show(shown, _CLEAR)
        _resize(connection)
        replayed = False
        while True:
            while arrived := protocol.take_frame(connection.buffer):
                header, output = arrived
                if header["gap"]:
                    connection.send("repaint")
                _show(shown, output if replayed and not header["gap"] else _QUERY.sub(b"", output))
                replayed = True
                if header["exit"] is not None:
                    return False
            ready, _, _ = select.select([0, resized, connection.socket.fileno()], [], [])
            if resized in ready:
                os.read(resized, 512)
                _resize(connection)
            if 0 in ready:
                pressed = os.read(0, 65536)
                before, *after = _DETACH.split(pressed, maxsplit=1)
                connection.send("keys", before)
                if after or not pressed:
                    return True
            if connection.socket.fileno() in ready:
                connection.fill()
    return False


def _show(shown: Modes, output: bytes) -> None:
    shown.feed(output)
    while output:
        output = output[os.write(1, output) :]


def _resize(connection: Connection) -> None:
    columns, rows = os.get_terminal_size(1)
    if rows and columns:
        connection.send("resize", rows=rows, columns=columns)


@contextmanager
def _raw_terminal(shown: Modes) -> Iterator[int]:
    """Yields a descriptor that becomes readable when the window changes size."""
    saved = termios.tcgetattr(0)
    resized, waker = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(waker, b"."))
    tty.setraw(0)
    try:
        yield resized
    finally:
        with suppress(OSError, termios.error):
            os.write(1, shown.undo())
            termios.tcsetattr(0, termios.TCSAFLUSH, saved)
