"""When a timetable's slots fall, and which of them are due. This is pure.

Cron lines are run in UTC on wall-clock readings, and the zone is attached afterwards, so that a set time
falls once a day whatever the clocks do.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import takewhile
from typing import NamedTuple

from cronsim import CronSim

from shiftlog.times.timetable import Rule

_DAY = 86400
MISSED_LIMIT = 500  # slots that are told of for one absence
_REPEATS_AFTER = 2 * _DAY  # a clock that is set back repeats no slot, unless by this much
_LOOK_BACK = (_DAY, 30 * _DAY, 400 * _DAY)  # the latest slots are sought in these, nearest first


class Cursor(NamedTuple):
    """How far one timetable has been served."""

    timetable: str | None = ""  # what `next_slot` was worked out from. None stands for any
    next_slot: float | None = None
    last_slot: float | None = None

    def is_due(self, now: float) -> bool:
        return self.next_slot is not None and self.next_slot <= now


def planned(cursor: Cursor, rules: Sequence[Rule], tz: tzinfo, now: float, *, afresh: bool) -> Cursor:
    """The cursor for these rules.

    A slot that is due stays so. Plan `afresh` if the clock may have gone back.
    """
    timetable = f"{tz} {', '.join(rules)}"
    is_kept = cursor.is_due(now) or (cursor.timetable is not None and not afresh)
    if cursor.timetable in (timetable, None) and is_kept:
        return cursor._replace(timetable=timetable)
    last = cursor.last_slot
    after = last if last is not None and 0 < last - now < _REPEATS_AFTER else now
    return Cursor(timetable, next(following(rules, tz, after), None), last)


def take_due(cursor: Cursor, rules: Sequence[Rule], tz: tzinfo, now: float) -> tuple[list[float], Cursor]:
    """The slots that have come, oldest first, and the cursor once they have been served."""
    assert cursor.next_slot is not None
    for span in _LOOK_BACK:
        come = deque([cursor.next_slot], maxlen=MISSED_LIMIT)
        come += takewhile(lambda slot: slot <= now, following(rules, tz, max(cursor.next_slot, now - span)))
        if len(come) == MISSED_LIMIT or cursor.next_slot >= now - span:
            break
    return list(come), Cursor(cursor.timetable, next(following(rules, tz, now), None), come[-1])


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
    readings, earliest = CronSim(rule, start + min(offsets) - timedelta(seconds=1)), None
    # Near a change, the order of readings is not the order of moments.
    for reading in readings:
        if earliest is not None and (reading - max(offsets)).timestamp() > earliest:
            break
        for moment in _moments(reading, tz, hourly=len(readings.hours) == 24):
            if moment > after and (earliest is None or moment < earliest):
                earliest = moment
    return earliest


def _moments(reading: datetime, tz: tzinfo, *, hourly: bool) -> list[float]:
    """When a slot at this reading falls. The clocks may show a reading twice, or skip it.

    As in cron, a set time falls once whatever the clocks do, and an hourly job follows real time.
    """
    first, second = (reading.replace(tzinfo=tz, fold=fold).timestamp() for fold in (0, 1))
    if not hourly:
        return [first]
    return [] if first > second else [first, second]  # a reading that the clocks skip has them reversed
