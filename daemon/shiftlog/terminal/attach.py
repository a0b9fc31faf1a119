"""Attaching to a chat: this terminal becomes the chat's, until the detach key."""

import codecs
import os
import re
import select
import signal
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NamedTuple

from shiftlog.terminal import keys, protocol
from shiftlog.terminal.client import HolderClient, HolderStatus
from shiftlog.terminal.protocol import Connection
from shiftlog.terminal.recording import Modes

DETACH_KEY = "Ctrl-]"
# Ctrl-] as a plain byte, in the kitty keyboard protocol, and under xterm's modifyOtherKeys.
_DETACH = re.compile(rb"\x1d|\x1b\[(?:93(?::\d*)*|\d+:\d*:93);(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;93~")
# Replayed, an old question would make this terminal type its answer into the chat, and an old
# notification or clipboard write would happen again.
_NOT_REPLAYED = re.compile(
    rb"\x1b\[[>=]?0?c|\x1b\[>0?q|\x1b\[\??\d+n|\x1b\[\?u|\x1b\[\??\d+\$p|\x1b\[[\d;]+t|\x1b\[(?:\?4|>4;\?)m|\x1b\[3J"
    rb"|\x1b\](?:[\d;]+\?|(?:9|52|99|777);[^\x07\x1b]*)(?:\x07|\x1b\\)|\x1b(?:P[+$]q|_G)[^\x1b]*\x1b\\"
)
_CLEAR = b"\x1b[H\x1b[2J"
_SAVE_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"
_STDIN, _STDOUT = 0, 1
_NEXT_CHAT_POLL = 0.1  # seconds
_HOLD_LIMIT = 20.0  # a chat that has not taken its seed by then may need a person's keys
BRACKETED_PASTE = 2004


class _DetachedError(Exception):
    """The person pressed the detach key, or their terminal has closed."""


class Arrival(Enum):
    """How far a new chat has got."""

    STARTING = auto()
    ASKING = auto()  # a question that only a person may answer
    READY = auto()  # it has had its seed


class Parting(NamedTuple):
    detached: bool  # or else the agent has no more chats
    unsent: str  # what was typed when no chat could take it, and never passed on


def attach(
    holder: HolderClient,
    another_is_coming: Callable[[], bool],
    arrival: Callable[[], Arrival],
    *,
    read_only: bool,
) -> Parting:
    """Show the agent's chats, from shift to shift, and pass keys to them."""
    with _raw_terminal() as resized, suppress(_DetachedError):
        viewer = _Viewer(resized, read_only, arrival)
        try:
            while True:
                with suppress(ConnectionError, FileNotFoundError), holder.connect() as connection:
                    viewer.watch(connection)
                if not another_is_coming():
                    return Parting(False, keys.as_text(viewer.held))
                viewer.wait(holder.agent)
        finally:
            viewer.undo_modes()
    return Parting(True, keys.as_text(viewer.held))


class _Viewer:
    """This terminal's side of an attachment. It lasts from one chat to the next."""

    def __init__(self, resized: int, read_only: bool, arrival: Callable[[], Arrival]) -> None:
        self.arrival = arrival
        self.held = ""  # keys from between two chats
        self.holds_until: float | None = None
        self.is_arriving = False  # the chat on show came after a wait, and is not ready yet
        self.next_check = 0.0
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.resized = resized
        self.read_only = read_only
        self.modes: Modes | None = None  # those that the output so far has set in this terminal
        self.waiting = False

    def watch(self, connection: Connection) -> None:
        """Show one chat until it ends, starting with a replay of the holder's recording."""
        status, _ = connection.ask("attach", read_only=self.read_only)
        if HolderStatus.of(status).exit is not None:
            return
        self.is_arriving, self.waiting = self.waiting and not self.read_only, False
        self.holds_until = time.monotonic() + _HOLD_LIMIT if self.is_arriving else None
        self._resize(connection)
        replay, from_holder, ready = True, connection.socket.fileno(), list[int]()
        while True:
            while frame := protocol.take_frame(connection.buffer):
                header, output = frame
                if header["gap"]:  # the recording no longer reaches back to when the screen was drawn
                    connection.send("repaint")
                if replay or header["gap"]:
                    self.undo_modes()
                    output, replay = _CLEAR + _NOT_REPLAYED.sub(b"", output), False
                self._show(output)
                if header["exit"] is not None:
                    return
            # A key always gets a fresh look: one held by mistake would lose its Enter.
            if self.is_arriving and (_STDIN in ready or time.monotonic() >= self.next_check):
                self._follow_arrival(connection)
            if _STDIN in ready:  # only now, so that none goes to a chat that is known to have ended
                self._pass_keys(connection if time.monotonic() > (self.holds_until or 0.0) else None)
            wait = _NEXT_CHAT_POLL if self.is_arriving else None
            ready = select.select([_STDIN, self.resized, from_holder], [], [], wait)[0]
            if self.resized in ready:
                os.read(self.resized, 512)
                self._resize(connection)
            if from_holder in ready:
                connection.fill()

    def _follow_arrival(self, connection: Connection) -> None:
        """Once the new chat is ready, put what was typed meanwhile in its box. It is never sent."""
        self.next_check, arrival = time.monotonic() + _NEXT_CHAT_POLL, self.arrival()
        if arrival is not Arrival.STARTING:
            self.holds_until = None
        if arrival is Arrival.READY:
            self.is_arriving = False
            if text := keys.as_text(self.held):
                can_paste = self.modes is not None and self.modes.private.get(BRACKETED_PASTE, False)
                connection.send("keys", keys.without_sending(text, can_paste=can_paste))
            self.held = ""

    def wait(self, agent: str) -> None:
        """Wait a moment for the next chat. Keys are held: they were not meant for its first screen."""
        if not self.waiting:
            self.undo_modes()
            _write(f"[shiftlog] Waiting for {agent}'s next chat. {DETACH_KEY} detaches.\r\n".encode())
        self.waiting = True
        if select.select([_STDIN], [], [], _NEXT_CHAT_POLL)[0]:
            self._pass_keys(None)

    def undo_modes(self) -> None:
        """Take this terminal out of the modes that the chat set, and move to a clean line."""
        if self.modes:
            with suppress(OSError):
                _write(self.modes.undo() + b"\r\n\x1b[J")  # some chats draw below the cursor
        self.modes = None

    def _show(self, output: bytes) -> None:
        self.modes = self.modes or Modes()
        _write(output)
        self.modes.feed(output)

    def _pass_keys(self, connection: Connection | None) -> None:
        """Send what was typed to the chat, or with none hold it. At the detach key, raise _DetachedError."""
        pressed = os.read(_STDIN, 65536)
        before, *after = _DETACH.split(pressed, maxsplit=1)
        if connection and before and not self.read_only:
            connection.send("keys", before)
        elif not self.read_only:
            self.held = (self.held + self.decoder.decode(keys.typed(before)))[-keys.UNSENT_LIMIT :]
        if after or not pressed:
            raise _DetachedError

    def _resize(self, connection: Connection) -> None:
        columns, rows = os.get_terminal_size(_STDOUT)
        if rows and columns:
            connection.send("resize", rows=rows, columns=columns)


def _write(output: bytes) -> None:
    while output:
        output = output[os.write(_STDOUT, output) :]


@contextmanager
def _raw_terminal() -> Iterator[int]:
    """Put this terminal in raw mode. Yields a descriptor that becomes readable when the window resizes."""
    saved = termios.tcgetattr(_STDIN)
    resized, waker = os.pipe()
    signal.signal(signal.SIGWINCH, lambda *_: os.write(waker, b"."))
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):  # so that the terminal is put back
        signal.signal(number, signal.default_int_handler)
    try:
        tty.setraw(_STDIN)
        _write(_SAVE_TITLE)
        yield resized
    finally:
        with suppress(OSError, termios.error):
            _write(_RESTORE_TITLE)
            termios.tcsetattr(_STDIN, termios.TCSAFLUSH, saved)
