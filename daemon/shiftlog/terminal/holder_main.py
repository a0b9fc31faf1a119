"""Starts a holder. Its orders come on standard input, so the chat's environment never touches a disk."""

import gc
import json
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from shiftlog import locks
from shiftlog.errors import cause
from shiftlog.platform import host
from shiftlog.terminal import protocol
from shiftlog.terminal.child import Child
from shiftlog.terminal.holder import Holder


def main() -> None:
    orders = json.load(sys.stdin)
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
    holder, me = None, os.getpid()
    answer: dict[str, Any] = {}
    try:
        holder = _start(orders)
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
    if holder:
        gc.collect()  # what starting up used. There is a holder for each agent, so it adds up.
        host.release_free_memory()
        holder.serve()
    os._exit(0)  # no finalisers: pexpect's sleep


def _start(orders: dict[str, Any]) -> Holder:
    subreaper = orders.get("adopt_orphans", True) and host.adopt_orphans()
    address = orders["socket"]
    server = protocol.listen(address)
    child = Child(orders["argv"], orders["cwd"], orders["env"], (orders["rows"], orders["columns"]))
    return Holder(child, orders["shift"], address, server, subreaper)


def rehearse() -> None:
    """Fail, with a traceback, if this Python could not run a holder."""
    import pexpect  # noqa: F401

    os.openpty()


if __name__ == "__main__":
    (rehearse if sys.argv[1:] == ["--rehearse"] else main)()
