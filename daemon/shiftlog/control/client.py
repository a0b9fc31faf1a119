"""Asking the daemon."""

import time
from contextlib import suppress
from typing import Any

from shiftlog.control import api
from shiftlog.errors import DaemonDownError, ShiftlogError, UsageError
from shiftlog.home import Home
from shiftlog.platform import host
from shiftlog.report import schema
from shiftlog.system import locks
from shiftlog.terminal import protocol
from shiftlog.terminal.protocol import Connection

START_UP_WAIT = 20.0  # a daemon holds its lock a moment before it listens
STATUS_WAIT = 5.0
_CHECK_EVERY = 0.5
_ANSWER_LIMIT = 1_000_000_000  # bytes. The status has every message that waits


class NoAnswerError(ShiftlogError):
    pass


def status(home: Home, name: str | None) -> schema.Status:
    answer: schema.Status = _ask(home, api.GetStatus(name), STATUS_WAIT)
    return answer


def order(home: Home, request: api.Order) -> api.OrderTaken:
    """Give an order, and return once it is in the journal."""
    answer: api.OrderTaken = _ask(home, request, 45.0)
    return answer


def reload(home: Home) -> api.Changes:
    answer: api.Changes = _ask(home, api.Reload(), 45.0)
    return answer


def rename(home: Home, old: str, new: str) -> None:
    _ask(home, api.Rename(old, new), 120.0)


def doctor(home: Home, *, test_alert: bool) -> list[list[Any]]:
    """Have the daemon run the checks, and return the fields of each finding."""
    return list(_ask(home, api.Doctor(test_alert), 900.0)["findings"])


def notify(home: Home, agent: str | None) -> bool:
    """Tell the daemon of a change in the journal, and return whether it heard. If not, it finds out later."""
    with suppress(ShiftlogError):
        _ask(home, api.Notify(agent), 2.0)
        return True
    return False


def follow_pairing(home: Home) -> None:
    """Have the daemon act on a new pairing now. If it does not hear, it finds out later."""
    with suppress(ShiftlogError):
        _ask(home, api.FollowPairing(), 15.0)


def _ask(home: Home, request: api.Request, timeout: float) -> Any:
    deadline = time.monotonic() + timeout
    with _connect(home, min(timeout, START_UP_WAIT)) as connection:
        try:
            connection.send(api.op_of(request), **request._asdict())
            while (frame := protocol.take_frame(connection.buffer, _ANSWER_LIMIT)) is None:
                is_in_vain = isinstance(request, api.GetStatus) and _is_suspended(home)
                if is_in_vain or time.monotonic() > deadline:
                    raise NoAnswerError(
                        "the daemon did not answer. See `shiftlog status` and `shiftlog logs`."
                    )
                with suppress(TimeoutError):
                    connection.fill()
        except OSError:
            raise NoAnswerError("the daemon stopped before it answered. See `shiftlog status`.") from None
    answer = frame[0]
    if "error" in answer:
        raise (UsageError if answer["exit_code"] == UsageError.exit_code else ShiftlogError)(answer["error"])
    return answer


def _connect(home: Home, patience: float) -> Connection:
    deadline = time.monotonic() + patience
    while locks.claimant(home.daemon_lock) is not None:
        try:
            return Connection(home.daemon_socket(), _CHECK_EVERY)
        except PermissionError:
            raise NoAnswerError("the daemon cannot be reached from here, as in a chat's sandbox.") from None
        except OSError:
            if time.monotonic() > deadline:
                raise NoAnswerError("the daemon is running but does not listen. Restart it.") from None
            time.sleep(0.05)
    raise DaemonDownError


def _is_suspended(home: Home) -> bool:
    pid = locks.claimant(home.daemon_lock)
    return bool(pid and host.condition(pid) == "suspended")
