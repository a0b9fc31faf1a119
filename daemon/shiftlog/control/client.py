"""Asking the daemon."""

import json
import time
from _socket import AF_UNIX, socket  # `socket` wraps it, and is slow to load
from contextlib import closing, suppress
from typing import Any

from shiftlog import addresses
from shiftlog.addresses import AnyPath
from shiftlog.control import api
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.platform import host
from shiftlog.report import schema
from shiftlog.system import locks

START_UP_WAIT = 20.0  # a daemon holds its lock a moment before it listens
STATUS_WAIT = 5.0
_CHECK_EVERY = 0.5


class NoAnswerError(ShiftlogError):
    pass


def status(home: AnyPath, name: str | None) -> schema.Status:
    answer: schema.Status = _ask(home, api.GetStatus(name), STATUS_WAIT)
    return answer


def order(home: AnyPath, request: api.Order) -> api.OrderTaken:
    """Returns once the order is in the journal."""
    answer: api.OrderTaken = _ask(home, request, 45.0)
    return answer


def reload(home: AnyPath) -> api.Changes:
    answer: api.Changes = _ask(home, api.Reload(), 45.0)
    return answer


def rename(home: AnyPath, old: str, new: str) -> None:
    _ask(home, api.Rename(old, new), 120.0)


def doctor(home: AnyPath, *, test_alert: bool) -> list[list[Any]]:
    """The fields of each finding."""
    return list(_ask(home, api.Doctor(test_alert), 900.0)["findings"])


def notify(home: AnyPath, agent: str | None) -> bool:
    """Returns whether a daemon heard. One that did not finds the change by itself."""
    with suppress(ShiftlogError):
        _ask(home, api.Notify(agent), 2.0)
        return True
    return False


def _ask(home: AnyPath, request: api.Request, timeout: float) -> Any:
    deadline = time.monotonic() + timeout
    with closing(_connect(home, min(timeout, START_UP_WAIT))) as connection:
        received = bytearray()
        try:
            connection.sendall(api.encode(request))
            while not received.endswith(b"\n"):
                with suppress(TimeoutError):
                    received += (chunk := connection.recv(1 << 20))
                    if not chunk:
                        raise NoAnswerError("the daemon stopped before it answered. See `shiftlog status`.")
                    continue
                if time.monotonic() > deadline or (
                    isinstance(request, api.GetStatus) and _is_suspended(home)
                ):
                    raise NoAnswerError(
                        "the daemon did not answer. See `shiftlog status` and `shiftlog logs`."
                    )
        except OSError:
            raise NoAnswerError("the daemon stopped before it answered. See `shiftlog status`.") from None
    answer = json.loads(received)
    if "error" in answer:
        raise (UsageError if answer["exit_code"] == UsageError.exit_code else ShiftlogError)(answer["error"])
    return answer


def _connect(home: AnyPath, patience: float) -> socket:
    deadline = time.monotonic() + patience
    while locks.claimant(addresses.daemon_lock(home)) is not None:
        connection = socket(AF_UNIX)
        connection.settimeout(_CHECK_EVERY)
        try:
            connection.connect(addresses.daemon_socket(home))
        except OSError:
            connection.close()
            if time.monotonic() > deadline:
                raise NoAnswerError("the daemon is running but does not listen. Restart it.") from None
            time.sleep(0.05)
        else:
            return connection
    raise DaemonDownError


def _is_suspended(home: AnyPath) -> bool:
    pid = locks.claimant(addresses.daemon_lock(home))
    return bool(pid and host.condition(pid) == "suspended")
