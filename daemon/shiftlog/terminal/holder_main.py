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
    if os.fork():  # leave the daemon's family, so that it has nothing to reap
        os._exit(0)
    os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    holder, me = None, os.getpid()
    try:
        holder = _start(orders)
        answer: dict[str, Any] = {} if holder else {"taken": True}
    except Exception as error:
        if os.getpid() != me:  # pexpect can raise inside its forked copy
            os._exit(127)
        answer = {"error": cause(error)}
    with suppress(OSError):  # the daemon may have died meanwhile
        os.write(1, protocol.frame(answer))
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if holder:
        gc.collect()  # what starting up used. There is a holder for each agent, so it adds up.
        host.release_free_memory()
        holder.serve()
    os._exit(0)  # no finalisers: pexpect's sleep


def _start(orders: dict[str, Any]) -> Holder | None:
    if locks.claim(orders["lock"]) is None:
        return None
    subreaper = orders.get("adopt_orphans", True) and host.adopt_orphans()
    address = orders["socket"]
    server = protocol.listen(address)
    child = Child(orders["argv"], orders["cwd"], orders["env"], (orders["rows"], orders["columns"]))
    return Holder(child, orders["shift"], address, server, subreaper)


if __name__ == "__main__":
    main()
