"""Timetables, such as `restart_at`: times of day and cron lines."""

import datetime
import re
from typing import Any

from cronsim import CronSim, CronSimError

from shiftlog.times import when

_DAYS = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


Rule = str  # a cron line of six fields, of which the first is the second


def read(value: Any) -> tuple[Rule, ...]:
    """The rules for a time, a cron line or a list of them. "off" gives none."""
    if value is False or str(value).strip().lower() == "off":
        return ()
    if value == []:
        raise ValueError('the list is empty. For never, write "off".')
    return tuple(_rule(str(item).strip()) for item in (value if isinstance(value, list) else [value]))


def _rule(written: str) -> Rule:
    if (daily := when.time_of_day(written)) is not None:
        return f"{daily.second} {daily.minute} {daily.hour} * * *"
    if on_days := re.fullmatch(
        rf"(?:every )?(weekday|weekend|{_DAYS}(?:[-,]{_DAYS})*)s?,? (?:at )?(.+)", written.lower()
    ):
        days = {"weekday": "mon-fri", "weekend": "sat,sun"}.get(on_days[1]) or re.sub(
            r"(\w{3})\w*", r"\1", on_days[1]
        )
        if (at := when.time_of_day(on_days[2])) is not None:
            return _rule(f"{at.minute} {at.hour} * * {days}")
    fields = _SHORTHANDS.get(written.lower(), written.lower()).split()
    if len(fields) > 5 and re.fullmatch(r"[\d*][\d*/,-]*", fields[0]):
        raise ValueError(f'give only the first five fields of a cron line: "{" ".join(fields[:5])}".')
    if len(fields) != 5:
        raise ValueError(
            f'"{written}" is not a time like "06:00" or "weekdays 8am", a cron line of five fields, or "off".'
        )
    fields[4] = re.sub(r"(?<!sun)(?<!0)-(sun|0)\b", "-7", fields[4])  # in "fri-sun", Sunday is 7
    rule = " ".join(["0", *fields])
    try:
        CronSim(rule, datetime.datetime.fromtimestamp(0, datetime.UTC))
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        raise ValueError(
            f'"{written}" is not a cron line: its {field} is out of range, or never comes.'
        ) from None
    return rule
