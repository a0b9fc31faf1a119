"""Starts a chat, and then becomes its holder.

Its orders come on standard input, so the chat's environment never touches a disk. Once pexpect has started
the chat, the process runs a bare Python in its own place, which has loaded only what holder.py needs.
"""

import ctypes
import json
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

import pexpect

from shiftlog.errors import cause
from shiftlog.platform import host
from shiftlog.system import locks
from shiftlog.terminal import holder, protocol

_PACKAGES = os.path.dirname(os.path.dirname(os.path.dirname(holder.__file__)))
_SERVE = f"import sys; sys.path.append({_PACKAGES!a}); from {holder.__name__} import serve; serve()"
_kept: list[object] = []  # if these were collected, the socket would close and the chat be hung up


def main() -> None:
    if not (given := sys.stdin.read()):  # it was started ahead of time, and is not needed after all
        return
    orders = json.loads(given)
    # Locked before the fork, so that a launch which is called off has either a holder to find, or none.
    if (lock := locks.claim(orders["lock"])) is None:
        os.write(1, protocol.frame({"taken": True}))
        return
    answered, answering = os.pipe()
    if os.fork():  # leave the daemon's family, so that it has nothing to reap
        os.close(answering)
        os.write(1, os.read(answered, 65536))
        os._exit(0)
    os.setsid()
    os.close(answered)
    locks.sign(lock)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])  # until the holder can pass it on
    chat, me = None, os.getpid()
    answer: dict[str, Any] = {}
    try:
        chat = _start(orders)
    except Exception as error:
        if os.getpid() != me:  # pexpect can raise inside its forked copy
            os._exit(127)
        answer = {"error": cause(error)}
    with suppress(OSError):  # the launch may have been called off meanwhile
        os.write(answering, protocol.frame(answer))
    os.close(answering)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if chat:
        _become_holder(chat, lock, orders["names"])
    os._exit(0)  # no finalisers: pexpect's sleep


def _start(orders: dict[str, Any]) -> protocol.Header:
    """Start the chat, and return what the holder must know."""
    subreaper = orders.get("adopt_orphans", True) and host.adopt_orphans()
    server, (program, *arguments) = protocol.listen(orders["socket"]), orders["argv"]
    os.chdir(orders["cwd"])  # pexpect's own `cwd` would raise inside the forked copy of this process
    try:
        size = (orders["rows"], orders["columns"])
        chat = pexpect.spawn(
            program, arguments, env=orders["env"], dimensions=size, preexec_fn=_reset_signals
        )
    finally:
        os.chdir("/")
    _kept.extend((server, chat))
    return {name: orders[name] for name in ("shift", "socket", "rows", "columns")} | {
        "pid": chat.pid,
        "terminal": chat.child_fd,
        "device": _device_of(chat.child_fd),
        "server": server.fileno(),
        "subreaper": subreaper,
        "login": host.login_session(),
        "started_at": time.time(),
    }


def _become_holder(chat: protocol.Header, lock: int, names: list[str]) -> NoReturn:
    """Replace this process with the holder. `names` end its command line, for `ps` and for the sweep."""
    for descriptor in (lock, chat["server"], chat["terminal"]):
        os.set_inheritable(descriptor, True)
    os.environ[holder.GIVEN] = json.dumps(chat)
    os.execv(sys.executable, [sys.executable, "-I", "-S", "-c", _SERVE, *names])


def _device_of(our_end: int) -> str:
    """The path of the chat's end of a terminal."""
    ptsname = ctypes.CDLL(None).ptsname
    ptsname.restype = ctypes.c_char_p
    return os.fsdecode(ptsname(our_end) or b"")


def _reset_signals() -> None:
    """Give the chat the default signal handling.

    It would inherit Python's ignoring of SIGPIPE and SIGXFSZ.
    """
    for number in signal.valid_signals():
        with suppress(OSError, ValueError):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


if __name__ == "__main__":
    # A rehearsal fails, with a traceback, if this Python could not run a holder.
    (os.openpty if sys.argv[1:] == ["--rehearse"] else main)()
