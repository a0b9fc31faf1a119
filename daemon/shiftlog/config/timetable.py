"""`restart_at`: times of day and cron lines, read the way cron reads them.

APScheduler's own cron reader numbers weekdays from Monday and needs both day fields to match,
so lines are expanded here and it is given explicit values.
"""

import datetime
import re
from typing import Any, NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_LONGEST_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_NAMED = {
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
    days: tuple[int, ...] = tuple(range(1, 32))
    months: tuple[int, ...] = tuple(range(1, 13))
    weekdays: tuple[int, ...] = tuple(range(7))


def read(value: Any) -> tuple[Rule, ...]:
    if value is False or str(value).strip().lower() == "off":
        return ()
    if value == []:
        raise ValueError('the list is empty. For no restarts write "off".')
    return tuple(rule for item in (value if isinstance(value, list) else [value]) for rule in _rules(item))


def _rules(item: Any) -> list[Rule]:
    text = item.isoformat() if isinstance(item, datetime.time) else str(item).strip().lower()
    if found := re.fullmatch(r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?([ap]m)?", text):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        if found[4] and 1 <= hour <= 12:
            hour = hour % 12 + (12 if found[4] == "pm" else 0)
        elif found[4] or not found[2]:
            hour = 99
        if hour > 23 or minute > 59 or second > 59:
            raise ValueError(f'"{item}" is not a time of day. Write it like "06:00" or "18:30".')
        return [Rule((hour,), (minute,), second)]
    fields = _NAMED.get(text, text).split()
    if len(fields) != 5:
        raise ValueError(f'"{item}" is not a time such as "06:00", a cron line of five fields, or "off".')
    rule = Rule(
        minutes=_field(fields[0], "minute", 0, 59),
        hours=_field(fields[1], "hour", 0, 23),
        days=_field(fields[2], "day of the month", 1, 31),
        months=_field(fields[3], "month", 1, 12, _MONTHS),
        weekdays=tuple(sorted({day % 7 for day in _field(fields[4], "weekday", 0, 7, WEEKDAYS)})),
    )
    rules = [rule]
    if not fields[2].startswith("*") and not fields[4].startswith("*"):  # then either may match
        every = Rule((), ())
        rules = [rule._replace(days=every.days), rule._replace(weekdays=every.weekdays)]
    rules = [r for r in rules if any(r.days[0] <= _LONGEST_MONTH[month - 1] for month in r.months)]
    if not rules:
        raise ValueError(f'"{item}" names a date that never comes.')
    return rules


def _field(text: str, what: str, low: int, high: int, names: list[str] | None = None) -> tuple[int, ...]:
    wrong = ValueError(f'"{text}" is not a cron {what}. Use {low} to {high}, ranges, lists, * or steps.')

    def value(word: str) -> int:
        if names and word in names:
            return names.index(word) + low
        if not word.isdecimal() or not low <= int(word) <= high:
            raise wrong
        return int(word)

    chosen: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/([1-9]\d?))?", part)
        if not found:
            raise wrong
        first = value(found[1]) if found[1] else low
        last = value(found[2]) if found[2] else first if found[1] and not found[3] else high
        if names is WEEKDAYS and last == 0 < first:
            last = 7
        if last < first:
            raise wrong
        chosen.update(range(first, last + 1, int(found[3] or 1)))
    return tuple(sorted(chosen))
