"""Which bare times under a date belong to the night before it or the morning after, going by their order."""

from collections.abc import Callable, Iterable
from itertools import groupby, pairwise

from shiftlog.notes.reading.items import Item

DAY = 86400
_HOUR = 3600
_MORNING, _NOON, _EVENING = 8 * _HOUR, 12 * _HOUR, 18 * _HOUR
_NIGHT = 8 * _HOUR  # the longest silence that is taken to run past midnight
_MIDNIGHT_DROP = DAY - _NIGHT  # the least by which the time of day falls in such a silence

Timed = list[tuple[Item, int]]  # items, each with its seconds since midnight


def day_shifts(stamped: list[Item], date_trend: int, is_past: Callable[[Item, int], bool]) -> dict[int, int]:
    """By line, -1 for a bare time of the night before its date, and 1 for one of the day after.

    `date_trend` is the `trend` of the file's dates. `is_past` says whether so many seconds after the start
    of an item's date had come when the file was written.
    """
    timed = [(item, item.stamp.seconds) for item in stamped if item.stamp and item.stamp.seconds is not None]
    groups = (list(group) for _, group in groupby(timed, lambda pair: line_of_date(pair[0])))
    days = [group for group in groups if len(group) > 1]
    # A day may be written newest first. If its own times do not tell, other days or the dates do.
    trends = [trend(seconds for _, seconds in day) for day in days]
    all_days = sum(trends)
    shifts: dict[int, int] = {}
    for day, own in zip(days, trends, strict=True):
        newest_first = (own or all_days or date_trend) < 0
        oldest_first = day[::-1] if newest_first else day
        evening = _night_before(oldest_first, is_past)
        if not evening and newest_first and len(day) == 2 and all_days - own > 0:
            evening = _night_before(day, is_past)  # it looks newest first, but the other days are not
        if not evening and not own and (all_days or date_trend) <= 0 and len(day) > 2:
            evening = _night_before(day[::-1], is_past)  # nothing says which way it runs
        shifts |= dict.fromkeys(evening, -1) if evening else dict.fromkeys(_small_hours(oldest_first), 1)
    return shifts


def _night_before(day: Timed, is_past: Callable[[Item, int], bool]) -> list[int]:
    """The evening lines that open a day, if the lines after them show that they are of the night before.

    They do by going on into the daytime, or by being still to come if they were of the next day.
    """
    count = next((n for n, (_, seconds) in enumerate(day) if seconds < _EVENING), 0)
    evening, rest = day[:count], day[count:]
    if not evening or any(item.stamp and item.stamp.month for item, _ in evening):
        return []
    if evening[-1][1] - rest[0][1] < _NIGHT and len(rest) == 1:
        return []
    if any(seconds >= _MORNING or not is_past(item, seconds + DAY) for item, seconds in rest):
        return [item.start for item, _ in evening]
    return []


def _small_hours(day: Timed) -> list[int]:
    """The lines of bare times in the small hours that follow an evening."""
    numbers, past_midnight = [], False
    for (_, previous), (item, seconds) in pairwise(day):
        past_midnight = seconds < _NOON and (past_midnight or previous - seconds >= _MIDNIGHT_DROP)
        if past_midnight and item.stamp and not item.stamp.month:
            numbers.append(item.start)
    return numbers


def line_of_date(item: Item) -> int | None:
    """The line that has this item's date, which may be its own."""
    if item.date_source:
        return item.date_source.start
    return item.start if item.stamp and item.stamp.month else None


def trend(values: Iterable[int]) -> int:
    """How many more steps rise than fall. A step that could be one over midnight is not counted."""
    total = 0
    for before, after in pairwise(values):
        if 0 < abs(after - before) < _MIDNIGHT_DROP:
            total += 1 if after > before else -1
    return total
