"""The ways that an alert reaches a person. Errors here never quote a command or URL: they hold tokens."""

import json
import os
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from shiftlog import clock, programs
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
    urls = [f"URL {n + 1}" for n in range(len(config.alerts.urls))]
    return ["command", *urls] if config.alerts.command else urls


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
    about = " ".join(filter(None, [notice.agent, notice.kind, "cleared" if notice.cleared else ""]))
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
    given = json.dumps(body) + "\n"
    try:
        done = programs.run(command, config.home.root, config.alerts.timeout, given=given, capture=False)
    except OSError as error:
        raise ShiftlogError(f"it could not be run: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise ShiftlogError("it took too long") from None
    return done.returncode
