"""A person at a real terminal, running `shiftlog attach` or another command."""

from contextlib import suppress

import pexpect

from shiftlog.terminal.screen import Screen
from support.office import SHIFTLOG, until


class Seat:
    def __init__(
        self, office, *arguments, size=(30, 100), command="attach", program=None, env=None, cwd=None
    ):
        first, *words = program or [*SHIFTLOG, command, *arguments]
        self.process = pexpect.spawn(first, words, env=office.env | (env or {}), cwd=cwd, dimensions=size)
        self.output = b""
        self.screen = Screen(*size)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.close(force=True)

    def read(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while chunk := self.process.read_nonblocking(65536, 0.01):
                self.output += chunk
                self.screen.feed(chunk)
        return self.screen.text()

    def sees(self, text):
        until(lambda: text in self.read(), f"{text!r} on screen")

    def types(self, keys):
        self.process.send(keys)

    def exit_code(self):
        until(lambda: (self.read(), not self.process.isalive())[1], "attach to exit")
        self.read()
        return self.process.exitstatus
