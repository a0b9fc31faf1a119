"""The keys of [alerts]."""

import re
from dataclasses import dataclass
from datetime import datetime, time, tzinfo
from typing import Any, NamedTuple

from shiftlog.config import values as v
from shiftlog.config.keys import key, read_item
from shiftlog.incidents.kinds import IncidentKind, Severity
from shiftlog.times import timetable, when


class QuietHours(NamedTuple):
    start: time
    end: time

    def cover(self, at: float, tz: tzinfo) -> bool:
        now = datetime.fromtimestamp(at, tz).time()
        return self.start <= now < self.end if self.start < self.end else not self.end <= now < self.start


def _quiet_hours(value: Any) -> QuietHours:
    ends = [
        when.time_of_day(part.replace("24:00", "00:00")) for part in re.split(r"[-–]| to ", v.word(value))
    ]
    if len(ends) != 2 or ends[0] is None or ends[1] is None:
        raise ValueError(f'"{value}" is not two times of day. Write it like "22:00-07:00", or "off".')
    if ends[0] == ends[1]:
        raise ValueError("the two times are the same.")
    return QuietHours(ends[0], ends[1])


@dataclass(frozen=True)
class ChannelKeys:
    """A way to reach the owner that takes only some alerts."""

    url: str | None = key(v.url(), None, "An Apprise URL.", secret=True)
    command: tuple[str, ...] | None = key(v.command, None, "Or a command.", secret=True)
    kinds: tuple[str, ...] | None = key(
        v.listed(v.one_of(*map(str, Severity), *map(str, IncidentKind))),
        None,
        "The kinds of incident that it gets, or `urgent` or `notice` for all of those. Default: every kind.",
    )


def _channel(value: Any) -> ChannelKeys:
    channel = read_item(ChannelKeys, value)
    if bool(channel.url) == bool(channel.command):
        raise ValueError("each channel takes either `url` or `command`.")
    if channel.kinds == ():
        raise ValueError("kinds: the list is empty. Leave it out to get every kind.")
    return channel


@dataclass(frozen=True)
class Alerts:
    command: tuple[str, ...] | None = key(
        v.command, None, "Run for each alert, with one JSON object on standard input.", secret=True
    )
    urls: tuple[str, ...] = key(v.listed(v.url()), [], "Apprise URLs, each sent every alert.", secret=True)
    channels: tuple[ChannelKeys, ...] = key(
        v.listed(_channel), [], "More, each with its own choice of kinds."
    )
    quiet_hours: QuietHours | None = key(
        v.or_off(_quiet_hours), "22:00-07:00", 'Only urgent alerts go out then, and the rest wait. Or "off".'
    )
    all_clears: str = key(
        v.one_of("all", "urgent", "off"),
        "urgent",
        'With "urgent", only an urgent alert that was sent has one.',
    )
    digest_at: tuple[timetable.Rule, ...] = key(timetable.read, "off", "When to send the digest.")
    heartbeat_url: str | None = key(
        v.url("https", "http"), None, "Fetched regularly, for a service that notices silence.", secret=True
    )
    heartbeat_every: float = key(v.timeout, "5m", "How often.")
    timeout: float = key(v.timeout, "30s", "How long a channel may take over one alert.")
