"""Sitting at a chat: this terminal becomes the chat's, until the detach key."""

import os
import re
import select
import signal
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from shiftlog.terminal import protocol
from shiftlog.terminal.client import HolderClient, HolderStatus
from shiftlog.terminal.protocol import Connection
from shiftlog.terminal.recording import Modes

DETACH_KEY = "Ctrl-]"
# Ctrl-] as a plain byte, in the kitty keyboard protocol, and under xterm's modifyOtherKeys.
_DETACH = re.compile(rb"\x1d|\x1b\[(?:93(?::\d*)*|\d+:\d*:93);(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;93~")
# Replayed, an old question would make this terminal type its answer into the chat, and an old
# notification or clipboard write would happen again.
_ONE_OFF = re.compile(
    rb"\x1b\[[>=]?0?c|\x1b\[>0?q|\x1b\[\??\d+n|\x1b\[\?u|\x1b\[\??\d+\$p|\x1b\[[\d;]+t|\x1b\[(?:\?4|>4;\?)m|\x1b\[3J"
    rb"|\x1b\](?:[\d;]+\?|(?:9|52|99|777);[^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b(?:P[+$]q|_G)[^\x1b]*\x1b\\"
)
_CLEAR = b"\x1b[H\x1b[2J"
_SAVE_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"


class _DetachedError(Exception):
    pass


def attach(holder: HolderClient, another_is_coming: Callable[[], bool], *, read_only: bool) -> bool:
    """Follows the agent from shift to shift. True if the person detached, False if it has no more chats."""
    with _raw_terminal() as resized, suppress(_DetachedError):
        viewer = _Viewer(resized, read_only)
        try:
            while True:
                with suppress(ConnectionError, FileNotFoundError), holder.connect() as connection:
                    viewer.watch(connection)
                if not another_is_coming():
                    return False
                viewer.wait(holder.agent)
        finally:
            viewer.undo_modes()
    return True


class _Viewer:
    def __init__(self, resized: int, read_only: bool) -> None:
        self.resized = resized
        self.read_only = read_only
        self.shown: Modes | None = None
        self.waiting = False

    def watch(self, connection: Connection) -> None:
        if HolderStatus.of(connection.ask("attach", read_only=self.read_only)[0]).exit is not None:
            return
        self.waiting = False
        self._resize(connection)
        replay, listening = True, [0, self.resized, connection.socket.fileno()]
        while True:
            while arrived := protocol.take_frame(connection.buffer):
                header, output = arrived
                if header["gap"]:  # the recording no longer reaches back to when the screen was drawn
                    connection.send("repaint")
                if replay or header["gap"]:
                    self.undo_modes()
                    output, replay = _CLEAR + _ONE_OFF.sub(b"", output), False
                self._show(output)
                if header["exit"] is not None:
                    return
            ready = select.select(listening, [], [])[0]
            if self.resized in ready:
                os.read(self.resized, 512)
                self._resize(connection)
            if 0 in ready:
                self._pass_keys(connection)
            if listening[2] in ready:
                connection.fill()

    def wait(self, agent: str) -> None:
        """Keys pressed between two chats are dropped: they were not meant for the next one's first screen."""
        if not self.waiting:
            self.undo_modes()
            _write(f"[shiftlog] Waiting for {agent}'s next chat. {DETACH_KEY} detaches.\r\n".encode())
        self.waiting = True
        if select.select([0], [], [], 0.1)[0]:
            self._pass_keys(None)

    def undo_modes(self) -> None:
        if self.shown:
            with suppress(OSError):
                _write(self.shown.undo() + b"\r\n\x1b[J")  # some chats draw below the cursor
        self.shown = None

    def _show(self, output: bytes) -> None:
        self.shown = self.shown or Modes()
        _write(output)
        self.shown.feed(output)

    def _pass_keys(self, connection: Connection | None) -> None:
        pressed = os.read(0, 65536)
        before, *after = _DETACH.split(pressed, maxsplit=1)
        if connection and before and not self.read_only:
            connection.send("keys", before)
        if after or not pressed:
            raise _DetachedError

    def _resize(self, connection: Connection) -> None:
        columns, rows = os.get_terminal_size(1)
        if rows and columns:
            connection.send("resize", rows=rows, columns=columns)


def _write(output: bytes) -> None:
    while output:
        output = output[os.write(1, output) :]


@contextmanager
def _raw_terminal() -> Iterator[int]:
    """Yields a descriptor that becomes readable when the window changes size."""
    saved = termios.tcgetattr(0)
    resized, waker = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(waker, b"."))
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):  # so that the terminal is put back
        signal.signal(number, signal.default_int_handler)
    try:
        tty.setraw(0)
        _write(_SAVE_TITLE)
        yield resized
    finally:
        with suppress(OSError, termios.error):
            _write(_RESTORE_TITLE)
            termios.tcsetattr(0, termios.TCSAFLUSH, saved)
