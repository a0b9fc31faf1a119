"""Moments as people write them, for every flag and key. This is pure.

A day or a time of day goes by the calendar and the wall clock, and a length of time by the time that passes.
What could mean two things, such as "10/5" or "6", is refused.
"""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo

from shiftlog.times import durations

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NAMED_TIMES = {"noon": time(12), "midday": time(12), "midnight": time(0)}
_TIME_OF_DAY = r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?(?:([ap])\.?m\.?)?"
_TIME_AMONG_WORDS = (
    r"(?:^| )(?:at )?"
    rf"(\d{{1,2}}(?::\d\d){{0,2}} ?[ap]\.?m\.?|\d{{1,2}}(?::\d\d){{1,2}}|{'|'.join(_NAMED_TIMES)})"
    r"(?: ?(z|utc|[+-]\d\d(?::?\d\d)?))?(?: |$)"
)
_ISO_WITH_TIME = r"\d{4}-?(?:\d\d-?\d\d|w\d\d-?\d)[t ]\d\d[\d:.,]*(?:z|[+-][\d:]+)?"
_YEARS = range(1970, 3001)
_TEXT_LIMIT = 80  # characters


def read(written: str, tz: tzinfo, now: float, *, ahead: bool, end_of_day: bool = False) -> float:
    """The moment that is meant. Raises ValueError if there is none.

    `ahead` says on which side of `now` to look for what names no side, such as "tuesday", "6pm" or "3d".
    A day with no time means its start, or with `end_of_day` the midnight that ends it.
    """
    text = " ".join(written.lower().replace(", ", " ").split())
    if len(text) <= _TEXT_LIMIT:
        with suppress(ValueError):
            return now + _offset(text, ahead=ahead)
        with suppress(ValueError, OverflowError):
            moment = _on_the_calendar(text, tz, now, ahead=ahead, end_of_day=end_of_day)
            if datetime.fromtimestamp(moment, tz).year in _YEARS:
                return moment
    day = '"tomorrow 9:00", "next monday"' if ahead else "yesterday"
    raise ValueError(
        f'"{written[:_TEXT_LIMIT]}" is not a time. Write it like {day}, tuesday, 6pm, 3d or "5 oct".'
    )


def in_words(at: float, tz: tzinfo) -> str:
    """A moment as a command says it back: "Tue 2026-10-06 09:00"."""
    local = datetime.fromtimestamp(at, tz)
    return f"{_WEEKDAYS[local.weekday()][:3].title()} {local:%Y-%m-%d %H:%M}"


def time_of_day(written: str) -> time | None:
    """The time that the text gives, or None if it has another shape. An hour alone needs am or pm."""
    text = written.strip().lower()
    if not (match := re.fullmatch(_TIME_OF_DAY, text)):
        return _NAMED_TIMES.get(text)
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    has_minutes, am_pm = bool(match[2]), match[4]
    valid_hour = 1 <= hour <= 12 if am_pm else has_minutes and hour <= 23
    if not valid_hour or minute > 59 or second > 59:
        raise ValueError(f'"{written.strip()}" is not a time of day. Write it like "06:00" or "6:30pm".')
    if am_pm:
        hour = hour % 12 + (12 if am_pm == "p" else 0)
    return time(hour, minute, second)


def _offset(text: str, *, ahead: bool) -> float:
    """Seconds from now, for "now", "3d", "in 2 hours" or "3 days ago"."""
    if text == "now":
        return 0.0
    if text.startswith("in "):
        return durations.parse(text.removeprefix("in "))
    if text.endswith(" ago"):
        return -durations.parse(text.removesuffix(" ago"))
    return durations.parse(text) * (1 if ahead else -1)


def _on_the_calendar(text: str, tz: tzinfo, now: float, *, ahead: bool, end_of_day: bool) -> float:
    if re.fullmatch(_ISO_WITH_TIME, text):
        parsed = datetime.fromisoformat(text.upper())
        return parsed.replace(tzinfo=parsed.tzinfo or tz).timestamp()
    clock = None
    if match := re.search(_TIME_AMONG_WORDS, text):
        clock, text = time_of_day(match[1]), f"{text[: match.start()]} {text[match.end() :]}".strip()
        if match[1] == "midnight" and text:
            raise ValueError("a day has a midnight at each end")
        if match[2]:
            tz = time.fromisoformat(f"00:00{match[2].replace('utc', 'z').upper()}").tzinfo or tz
    elif not text:
        raise ValueError("it is empty")
    days = _days(text.removeprefix("on "), datetime.fromtimestamp(now, tz).date())

    def start(day: date) -> float:
        return datetime.combine(day, clock or time(0), tz).timestamp()

    def meant(day: date) -> float:
        return start(day + timedelta(days=1) if end_of_day and clock is None else day)

    if len(days) == 1:
        return meant(days[0])
    # Looking back, a day counts once it has begun, so its end may be still to come.
    moments = [meant(day) for day in days if ahead or start(day) <= now]
    if clock is not None:  # when the clocks go back, they show some times twice
        again = {day: datetime.combine(day, clock.replace(fold=1), tz).timestamp() for day in days}
        moments += [at for day, at in again.items() if at > start(day) and (ahead or at <= now)]
    return min(at for at in moments if at > now) if ahead else max(moments)


def _days(text: str, today: date) -> list[date]:
    """The day that the text names, or all those near today that it could."""
    if text in _DAYS_FROM_TODAY:
        return [today + timedelta(days=_DAYS_FROM_TODAY[text])]
    near = [today + timedelta(days=step) for step in range(-7, 8)]
    if not text:
        return near
    first, _, rest = text.partition(" ")
    if first in ("last", "this", "next"):
        days = [day for day in near if _is_short_for(rest, _WEEKDAYS[day.weekday()])]
        return {"last": days[:1], "this": days, "next": days[-1:]}[first]
    if days := [day for day in near if _is_short_for(first, _WEEKDAYS[day.weekday()])]:
        if not rest:
            return days
        nearest = min(_dates(rest, today), key=lambda day: abs(day - today))
        if nearest.weekday() != days[0].weekday():
            raise ValueError("the date falls on another day of the week")
        return [nearest]
    return _dates(text, today)


def _dates(text: str, today: date) -> list[date]:
    """The dates for "2026-10-05", "5 oct" or "october 5th 2026"."""
    number, name = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", r"(?P<month>[a-z]+)"
    for order in (f"{number} {name}", f"{name} {number}"):
        if match := re.fullmatch(rf"{order}(?: (?P<year>\d{{4}}))?", text):
            month = [_is_short_for(match["month"], whole) for whole in _MONTHS].index(True) + 1
            dates = []
            for year in [int(match["year"])] if match["year"] else range(today.year - 8, today.year + 9):
                with suppress(ValueError):  # not every year has a 29 February
                    dates.append(date(year, month, int(match["day"])))
            return dates
    return [date.fromisoformat(text.upper())]


def _is_short_for(word: str, whole: str) -> bool:
    return len(word) >= 3 and whole.startswith(word)
