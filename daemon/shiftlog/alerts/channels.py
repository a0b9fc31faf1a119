"""The ways that an alert reaches a person. Errors here never quote a command or URL: they hold tokens."""

import json
import os
import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode

from shiftlog.config.pairing import Pairing
from shiftlog.config.schema import Config
from shiftlog.errors import ShiftlogError
from shiftlog.home import PYTHON
from shiftlog.incidents.incident import TRAITS, Incident
from shiftlog.incidents.kinds import IncidentKind
from shiftlog.journal.incidents import Alert
from shiftlog.masking.masker import mask
from shiftlog.system import programs
from shiftlog.text.formatting import one_line
from shiftlog.times import local_time

SHORT = 200  # characters that are left of an alert which a channel has refused
_UNKNOWN_URL = 2  # the exit code of apprise_main


class Channel(NamedTuple):
    name: str  # for people
    command: tuple[str, ...] | None = None
    url: str | None = None
    kinds: tuple[str, ...] | None = None  # or severities
    post: Callable[[Alert], None] | None = None  # for the phone
    pairing: Pairing | None = None  # of the phone, whose chat a URL may name too

    def url_for(self, incident: Incident) -> str | None:
        """The URL without the chat that the phone tells already. None if it names no other."""
        pairing = self.pairing
        if not (self.url and pairing and pairing.is_complete) or incident.kind is IncidentKind.PHONE_FAILING:
            return self.url
        found = re.fullmatch(r"(tgram://(?:bot)?(\d+)(?::|%3A)[^/?]+)([^?]*)\??(.*)", self.url, re.IGNORECASE)
        if not found or pairing.service != "telegram" or found[2] != pairing.token.partition(":")[0]:
            return self.url
        options = parse_qsl(found[4])
        named = " ".join([unquote(found[3]), *(value for name, value in options if name == "to")])
        others = [chat for chat in re.findall(r"[^\s/,]+", named) if chat != pairing.chat]
        rest = urlencode([(name, value) for name, value in options if name != "to"])
        return f"{found[1]}/{'/'.join(others)}?{rest}" if others else None

    def takes(self, incident: Incident) -> bool:
        if self.post:
            return incident.kind is not IncidentKind.PHONE_FAILING
        if self.url and not self.url_for(incident):
            return False
        return self.kinds is None or incident.kind in self.kinds or incident.severity in self.kinds

    @property
    def key(self) -> str:
        """The channel's name in the journal.

        It holds no token, and stays the same if the URLs are reordered.
        """
        return sha256(ascii((self.command, self.url)).encode()).hexdigest()[:16]


def of(config: Config, phone: Channel | None = None) -> list[Channel]:
    """The config's channels, and the phone. One that is listed twice takes the kinds of both listings."""
    alerts, merged = config.alerts, dict[str, Channel]()
    listed = [
        *([Channel("command", alerts.command)] if alerts.command else []),
        *(Channel(f"URL {number}", url=url) for number, url in enumerate(alerts.urls, 1)),
        *(
            Channel(f"channel {n}", keys.command, keys.url, keys.kinds)
            for n, keys in enumerate(alerts.channels, 1)
        ),
    ]
    for channel in listed:
        first = merged.setdefault(channel.key, channel)
        merged[channel.key] = first._replace(
            kinds=first.kinds and channel.kinds and first.kinds + channel.kinds
        )
    if phone:
        return [*(channel._replace(pairing=phone.pairing) for channel in merged.values()), phone]
    return list(merged.values())


def about(alert: Alert) -> str:
    """A few words that say what an alert is about."""
    incident = alert.incident
    if incident.kind is IncidentKind.QUESTION:
        return f"{incident.agent} asks"
    return " ".join(filter(None, [incident.agent, incident.kind, "cleared" if alert.all_clear else ""]))


def send(config: Config, channel: Channel, alert: Alert, *, is_short: bool = False) -> None:
    """Send an alert by one channel. Raises ShiftlogError if the channel did not take it."""
    if channel.post:
        channel.post(alert)
        return
    incident, is_all_clear = alert.incident, alert.all_clear is not None
    message = mask(alert.all_clear or incident.message)
    if is_short:
        message = (
            f"{one_line(message, SHORT)} (Cut short. See `shiftlog status`, or `shiftlog digest --full`.)"
        )
    if channel.command:
        body = {
            "id": incident.id,
            "kind": "cleared" if is_all_clear else incident.kind,
            "severity": incident.severity,
            "agent": incident.agent,
            "message": message,
            "at": local_time.iso(alert.at, config.zone),
            "clears": incident.kind if is_all_clear else None,
            "request": None if is_short or is_all_clear else incident.request_json,
        }
        if code := _run(config, channel.command, body).code:
            raise ShiftlogError(f"it exited with code {code}")
        return
    is_news = incident.kind is IncidentKind.QUESTION or TRAITS[incident.kind].is_news
    order = {
        "url": channel.url_for(incident) or channel.url,
        "title": f"shiftlog on {os.uname().nodename}: {about(alert)}",
        "body": message,
        "type": "success" if is_all_clear else "info" if is_news else "warning",
    }
    finished = _run(config, [*PYTHON, "-m", "shiftlog.alerts.apprise_main"], order, limit=10_000)
    if finished.code == _UNKNOWN_URL:
        raise ShiftlogError("Apprise does not understand it")
    if finished.code:
        why = finished.stdout.decode("utf-8", "replace").strip()
        raise ShiftlogError(
            f"Apprise could not deliver it, as {why}" if why else "Apprise could not deliver it"
        )


def beat(config: Config) -> None:
    """Fetch the heartbeat's URL."""
    order = {"url": config.alerts.heartbeat_url, "timeout": config.alerts.timeout}
    finished = _run(config, [*PYTHON, "-m", "shiftlog.alerts.heartbeat_main"], order, limit=10_000)
    if finished.code:
        raise ShiftlogError(finished.stdout.decode("utf-8", "replace").strip() or "it could not be sent")


def _run(config: Config, command: Sequence[str], body: object, limit: int | None = None) -> programs.Finished:
    given = json.dumps(body) + "\n"
    try:
        finished = programs.run(
            command, config.alerts.timeout, cwd=config.home.root, given=given, limit=limit
        )
    except OSError as error:
        raise ShiftlogError(f"it could not be run: {error.strerror}") from None
    if finished.timed_out:
        raise ShiftlogError("it took too long")
    return finished
