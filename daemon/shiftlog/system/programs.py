"""The one runner of outside programs. Whatever stops one early ends its whole process group."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shiftlog.system import cancelling

OUTPUT_LIMIT = 10_000_000
_POLL = 0.05


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    cut: bool = False  # it was stopped for printing more than the limit

    @property
    def text(self) -> str:
        """All that the program printed."""
        return (self.stdout + self.stderr).decode("utf-8", "replace")


def run(
    command: Sequence[str],
    timeout: float,
    *,
    cwd: Path | None = None,
    given: str = "",
    env: Mapping[str, str] | None = None,
    limit: int | None = OUTPUT_LIMIT,
) -> Finished:
    """Run `command` with `given` as its input. With no `limit`, what it prints is thrown away."""
    return finish(start(command, cwd, env, is_heard=limit is not None), timeout, given, limit or 0)


def start(
    command: Sequence[str], cwd: Path | None, env: Mapping[str, str] | None, *, is_heard: bool = True
) -> "subprocess.Popen[bytes]":
    """Start `command` in a session of its own. The caller must `finish` it."""
    cancelling.check()
    output = subprocess.PIPE if is_heard else subprocess.DEVNULL
    return subprocess.Popen(
        command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True
    )


def finish(process: "subprocess.Popen[bytes]", timeout: float, given: str, limit: int) -> Finished:
    """Wait for a process that leads its own group. What it leaves running does not keep us waiting."""
    deadline = min(time.monotonic() + timeout, cancelling.deadline())
    pipes = _Pipes(process, given.encode())
    timed_out = False
    try:
        while not pipes.has_more_than(limit):
            cancelling.check()
            has_exited = process.poll() is not None
            if not pipes.pump(0 if has_exited else _POLL) and has_exited:
                break
            if time.monotonic() > deadline:
                timed_out = not has_exited
                break
    finally:
        if process.returncode is None:  # not reaped, so the group's number cannot have been reused
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):  # even KILL waits for a hung disk
                process.wait(1)
        pipes.close()
    code = -signal.SIGKILL if process.returncode is None else process.returncode
    stdout, stderr = (bytes(printed[:limit]) for printed in pipes.printed)
    return Finished(code, stdout, stderr, timed_out, pipes.has_more_than(limit))


class _Pipes:
    def __init__(self, process: "subprocess.Popen[bytes]", given: bytes) -> None:
        assert process.stdin
        self.printed = (bytearray(), bytearray())
        self._process = process
        self._unsent = memoryview(given)
        self._selector = selectors.PollSelector()
        os.set_blocking(process.stdin.fileno(), False)
        self._selector.register(process.stdin, selectors.EVENT_WRITE)
        for pipe, printed in zip((process.stdout, process.stderr), self.printed, strict=True):
            if pipe:
                self._selector.register(pipe, selectors.EVENT_READ, printed)

    def has_more_than(self, limit: int) -> bool:
        return any(len(printed) > limit for printed in self.printed)

    def pump(self, wait: float) -> bool:
        """Pass on what input and output is ready, and return whether there was any."""
        if not self._selector.get_map():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(wait)
            return False
        ready = self._selector.select(wait)
        for key, _ in ready:
            if key.data is None:
                self._feed(key.fd)
            elif chunk := os.read(key.fd, 65536):
                key.data.extend(chunk)
            else:
                self._selector.unregister(key.fd)
        return bool(ready)

    def _feed(self, descriptor: int) -> None:
        assert self._process.stdin
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:65536]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._selector.unregister(descriptor)
            self._process.stdin.close()

    def close(self) -> None:
        self._selector.close()
        for pipe in (self._process.stdin, self._process.stdout, self._process.stderr):
            if pipe:
                pipe.close()
