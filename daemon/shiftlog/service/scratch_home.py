"""A home that is thrown away afterwards, with a daemon of its own, driven through the command line."""

import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON


class ScratchHome:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root = root
        self.env = {name: value for name, value in env.items() if not name.startswith("SHIFTLOG_")}
        self.env["SHIFTLOG_HOME"] = str(root)
        self._daemon: subprocess.Popen[bytes] | None = None

    def shiftlog(self, *arguments: str) -> str:
        command = [*PYTHON, "-m", "shiftlog", *arguments]
        done = subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise ShiftlogError(f"`shiftlog {arguments[0]}` failed: {done.stderr.strip()}")
        return done.stdout

    def start_daemon(self) -> None:
        quiet = subprocess.DEVNULL
        self._daemon = subprocess.Popen(
            [*PYTHON, "-m", "shiftlog", "run"],
            env=self.env,
            stdin=quiet,
            stderr=quiet,
            start_new_session=True,
        )

    def shut_down(self) -> None:
        if self._daemon:
            self._daemon.terminate()
            self._daemon.wait()
            self._daemon = None
            self.shiftlog("stop", "--all", "--now", "--wait")


@contextmanager
def made_in(parent: Path | None, prefix: str, env: Mapping[str, str]) -> Iterator[ScratchHome]:
    """Make a scratch home under `parent`. Its daemon and chats are ended however the command ends."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as root:
        home = ScratchHome(Path(root), env)
        try:
            yield home
        finally:
            home.shut_down()
