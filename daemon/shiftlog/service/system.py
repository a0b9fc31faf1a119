"""Access to the machine, replaceable so that the Linux and macOS code can each be tested on the other."""

import getpass
import os
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from shiftlog.errors import cause
from shiftlog.platform import host
from shiftlog.system import programs


class Host(Protocol):
    """The part of a module in platform/ that the service and `doctor` use."""

    SERVICE_MANAGER: str

    def is_shutting_down(self, run: Callable[..., tuple[int, str]]) -> bool: ...
    def guarded(self, paths: Iterable[str], user_home: str) -> list[str] | None: ...
    def keychain_item(self, run: Callable[..., tuple[int, str]], item: str, user: str) -> str | None: ...
    def settings(
        self, run: Callable[..., tuple[int, str]], user: str
    ) -> list[tuple[str, bool, str, str, str]]: ...


class Answer(NamedTuple):
    code: int
    text: str


def _run(*command: str) -> Answer:
    try:
        finished = programs.run(command, 60)
    except OSError as error:
        return Answer(127, cause(error))
    return Answer(finished.code, "it took too long" if finished.timed_out else finished.text.strip())


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


@dataclass(frozen=True)
class System:
    host: Host = host
    run: Callable[..., Answer] = field(default_factory=lambda: _run)
    user_home: Path = field(default_factory=Path.home)
    user: str = field(default_factory=_user)

    def is_shutting_down(self) -> bool:
        return self.host.is_shutting_down(self.run)


def notify(message: str) -> None:
    """Send a message to systemd, if it is listening."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.setblocking(False)
            sender.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def watchdog_interval() -> float | None:
    """How often systemd wants to hear that we are alive."""
    limit = os.environ.get("WATCHDOG_USEC", "")
    ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
    return int(limit) / 3e6 if ours and limit.isdecimal() and int(limit) else None
