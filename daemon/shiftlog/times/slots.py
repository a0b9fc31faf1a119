"""When an agent's slots fall, through every change of the clocks.

APScheduler's cron trigger, run in a real zone, skips a day after some spring changes and fires twice
in autumn. So it runs in UTC on wall-clock readings, and the zone is attached afterwards.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from apscheduler.triggers.cron import CronTrigger

from shiftlog.times.timetable import WEEKDAYS, Rule

_DAY = 86400


def following(rules: Sequence[Rule], tz: tzinfo, after: float) -> Iterator[float]:
    """The slots that come after `after`, in order."""
    while slots := [slot for rule in rules if (slot := _next(rule, tz, after)) is not None]:
        after = min(slots)
        yield after


def _next(rule: Rule, tz: tzinfo, after: float) -> float | None:
    """One rule's first slot after `after`. A reading is what a wall clock shows, labelled as UTC."""
    offsets = [
        datetime.fromtimestamp(after + step, tz).utcoffset() or timedelta() for step in (-_DAY, 0, _DAY)
    ]
    start = datetime.fromtimestamp(int(after), UTC)
    reading, earliest = start + min(offsets), None
    # Near a change, the order of readings is not the order of moments.
    while reading := _trigger(rule).get_next_fire_time(None, reading):
        if earliest is not None and (reading - max(offsets)).timestamp() > earliest:
            break
        for moment in _moments(reading, tz, hourly=len(rule.hours) == 24):
            if moment > after and (earliest is None or moment < earliest):
                earliest = moment
        reading += timedelta(seconds=1)
    return earliest


def _moments(reading: datetime, tz: tzinfo, *, hourly: bool) -> list[float]:
    """When a slot at this reading falls. The clocks may show a reading twice, or skip it.

    As in cron, a set time falls once whatever the clocks do, and an hourly job follows real time.
    """
    first, second = (reading.replace(tzinfo=tz, fold=fold).timestamp() for fold in (0, 1))
    if not hourly:
        return [first]
    return [] if first > second else [first, second]  # a reading that the clocks skip has them reversed


@lru_cache(maxsize=256)
def _trigger(rule: Rule) -> Any:
    def cron_field(values: tuple[int, ...], possible: int) -> str:
        return "*" if len(values) == possible else ",".join(map(str, values))

    return CronTrigger(
        month=cron_field(rule.months, 12),
        day=cron_field(rule.days, 31),
        day_of_week=",".join(WEEKDAYS[day] for day in rule.weekdays),
        hour=cron_field(rule.hours, 24),
        minute=cron_field(rule.minutes, 60),
        second=rule.second,
        timezone=UTC,
    )
