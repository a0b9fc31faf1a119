"""Timetables, such as `restart_at`: times of day and cron lines, read the way cron reads them.

APScheduler's own cron reader numbers weekdays from Monday and needs both day fields to match,
so lines are expanded here and it is given explicit values.
"""

import datetime
import re
from typing import Any, NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_MOST_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_EVERY_DAY = tuple(range(1, 32))
_EVERY_MONTH = tuple(range(1, 13))
_EVERY_WEEKDAY = tuple(range(7))
_TIME_OF_DAY = r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?"
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Rule(NamedTuple):
    """A slot falls whenever all the fields match. Weekdays count from Sunday."""

    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    second: int = 0
    days: tuple[int, ...] = _EVERY_DAY
    months: tuple[int, ...] = _EVERY_MONTH
    weekdays: tuple[int, ...] = _EVERY_WEEKDAY


def read(value: Any) -> tuple[Rule, ...]:
    """The rules for a time, a cron line or a list of them. "off" gives none."""
    if value is False or str(value).strip().lower() == "off":
        return ()
    if value == []:
        raise ValueError('the list is empty. For never, write "off".')
    return tuple(rule for item in (value if isinstance(value, list) else [value]) for rule in _rules(item))


def time_of_day(text: str) -> datetime.time | None:
    """None if the text does not have that shape."""
    if not (match := re.fullmatch(_TIME_OF_DAY, text.strip().lower().replace("24:00", "00:00"))):
        return None
    rule = _daily_rule(text.strip(), match)
    return datetime.time(rule.hours[0], rule.minutes[0], rule.second)


def _rules(item: Any) -> list[Rule]:
    text = item.isoformat() if isinstance(item, datetime.time) else str(item).strip().lower()
    if match := re.fullmatch(_TIME_OF_DAY, text):
        return [_daily_rule(item, match)]
    return _cron_rules(item, text)


def _daily_rule(item: Any, match: re.Match[str]) -> Rule:
    """The rule for a time of day. An hour alone needs am or pm."""
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    has_minutes, am_pm = bool(match[2]), match[4]
    valid_hour = 1 <= hour <= 12 if am_pm else has_minutes and hour <= 23
    if not valid_hour or minute > 59 or second > 59:
        raise ValueError(f'"{item}" is not a time of day. Write it like "06:00" or "18:30".')
    if am_pm:
        hour = hour % 12 + (12 if am_pm == "pm" else 0)
    return Rule((hour,), (minute,), second)


def _cron_rules(item: Any, text: str) -> list[Rule]:
    """The rules for a cron line. One that limits both day and weekday gives two, since either may match."""
    fields = _SHORTHANDS.get(text, text).split()
    if len(fields) != 5:
        raise ValueError(f'"{item}" is not a time such as "06:00", a cron line of five fields, or "off".')
    minutes, hours, days, months, weekdays = fields
    rule = Rule(
        minutes=_field(minutes, "minute", 0, 59),
        hours=_field(hours, "hour", 0, 23),
        days=_field(days, "day of the month", 1, 31),
        months=_field(months, "month", 1, 12, _MONTHS),
        weekdays=tuple(sorted({day % 7 for day in _field(weekdays, "weekday", 0, 7, WEEKDAYS)})),
    )
    rules = [rule]
    if not days.startswith("*") and not weekdays.startswith("*"):
        rules = [rule._replace(days=_EVERY_DAY), rule._replace(weekdays=_EVERY_WEEKDAY)]
    rules = [rule for rule in rules if _ever_comes(rule)]
    if not rules:
        raise ValueError(f'"{item}" names a date that never comes.')
    return rules


def _ever_comes(rule: Rule) -> bool:
    return any(rule.days[0] <= _MOST_DAYS_IN_MONTH[month - 1] for month in rule.months)


def _field(text: str, what: str, low: int, high: int, names: list[str] | None = None) -> tuple[int, ...]:
    """The numbers that one cron field stands for. `names` are words for those from `low` up."""
    error = ValueError(f'"{text}" is not a cron {what}. Use {low} to {high}, ranges, lists, * or steps.')

    def value(word: str) -> int:
        if names and word in names:
            return names.index(word) + low
        if not word.isdecimal() or not low <= int(word) <= high:
            raise error
        return int(word)

    numbers: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([1-9]\d?))?", part)
        if not match:
            raise error
        start, end, step = match.groups()
        first = value(start) if start else low
        if end:
            last = value(end)
        elif start and not step:
            last = first
        else:  # "*" and "5/10" run to the end
            last = high
        if names is WEEKDAYS and last == 0 and first > 0:  # in "fri-sun", Sunday is 7
            last = 7
        if last < first:
            raise error
        numbers.update(range(first, last + 1, int(step or 1)))
    return tuple(sorted(numbers))
