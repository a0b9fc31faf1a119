"""The ways that an alert reaches a person. Errors here never quote a command or URL: they hold tokens."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from shiftlog import clock
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON


class Notice(NamedTuple):
    at: float
    agent: str | None
    kind: str
    message: str
    cleared: bool = False


def names(config: Config) -> list[str]:
    return ["command"] * bool(config.alerts.command) + [
        f"URL {n + 1}" for n in range(len(config.alerts.urls))
    ]


def send(config: Config, channel: str, notice: Notice) -> None:
    """Raises ShiftlogError if the channel did not take it."""
    if channel not in names(config):  # removed by a reload
        return
    if channel == "command":
        assert config.alerts.command
        body = {
            "kind": "cleared" if notice.cleared else notice.kind,
            "agent": notice.agent,
            "message": notice.message,
            "at": clock.iso(notice.at, config.zone),
            "clears": notice.kind if notice.cleared else None,
        }
        if code := _run(config, config.alerts.command, body):
            raise ShiftlogError(f"it exited with code {code}")
        return
    about = " ".join(filter(None, [notice.agent, notice.kind, "cleared" * notice.cleared]))
    order = {
        "url": config.alerts.urls[int(channel.split()[1]) - 1],
        "title": f"shiftlog on {os.uname().nodename}: {about}",
        "body": notice.message,
        "type": "success" if notice.cleared else "info" if notice.kind in ("digest", "test") else "warning",
    }
    if code := _run(config, [*PYTHON, "-m", "shiftlog.service.apprise_main"], order):
        raise ShiftlogError("Apprise does not understand it" if code == 2 else "Apprise could not deliver it")


def beat(config: Config) -> None:
    import http.client
    import urllib.error
    import urllib.request

    assert config.alerts.heartbeat_url
    try:
        urllib.request.urlopen(config.alerts.heartbeat_url, timeout=config.alerts.timeout).close()
    except urllib.error.HTTPError as error:
        error.close()
        raise ShiftlogError(f"the server answered {error.code}") from None
    except (OSError, ValueError, http.client.HTTPException):
        raise ShiftlogError("the server could not be reached") from None


def _run(config: Config, command: Sequence[str], body: object) -> int:
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command,
            cwd=config.home.root,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            start_new_session=True,
        )
    except OSError as error:
        raise ShiftlogError(f"it could not be run: {error.strerror}") from None
    with process:
        try:
            process.communicate(json.dumps(body).encode() + b"\n", config.alerts.timeout)
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise ShiftlogError("it took too long") from None
    return process.returncode
