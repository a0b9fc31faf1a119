"""Reading one stamp as it is written: a date, a time or both, perhaps with a zone or as a range.

This is the lowest layer of the notes reader. lines.py says where in a line to look, and `read` tries the
patterns below at just that place. It guesses nothing: a missing year or zone, or the order of 03/04, is
left open in the `Stamp` for placing.py to settle. Each `_read_*` function fills in its part of the stamp
and moves `stamp.end` past what it read, so that the next one carries on from there.

It is hand-written because date libraries fill gaps and settle ambiguities silently, and are too slow
for 5 MB. Names in other languages are left to foreign_dates.py.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from shiftlog.notes.stamps import foreign_dates, languages, zones

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_HOUR = 3600
_SHORT_OFFSET = len("+03")

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-zà-ž])"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_TO = r"(?:[-–—~→]|->|\.\.|to\b|until\b)"
# The end of a range of days, as in "Oct 3-5".
_THROUGH = rf"(?:(?:[-–]| ?– ?)(?P<through>\d\d?){_ORDINAL}(?![\d:]| ?[ap]m))?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # 2026-10-05, 2026/10/5
        rf"(?P<year>{_YEAR})(?P<separator>[-/._])(?P<month>\d\d?|{_MONTH})(?P=separator)"
        r"(?P<day>\d\d?)(?!\d|\.\d)",
        # 5. 10. 2026
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>(?:19|20)\d\d)(?!\d|\.\d)",
        # 05.10.26, 05.10.
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d(?![\d:]))?(?!\d|\.\d)",
        # 10/05/2026, in which either number may be the month
        rf"(?P<first>\d\d?)(?P<separator>[-/])(?P<second>\d\d?)(?P=separator)"
        rf"(?P<year>{_YEAR}|\d\d)(?![\d/]|-\d)",
        # 10/05, but only before a time
        r"(?P<first>\d\d?)/(?P<second>\d\d?)(?=,? (?:at )?\d\d?(?::\d\d| ?[ap]m))",
        # October 5th, 2026
        rf"(?P<month>{_MONTH})\.? +(?P<day>\d\d?){_ORDINAL}{_THROUGH}(?![\w%]|[:.]\d)"
        rf"(?:,? +(?P<year>{_YEAR})(?![\w:]\d|\w))?",
        # 5 Oct 2026, the 5th of October, 05-Oct-26
        rf"(?:the )?(?P<day>\d\d?){_ORDINAL}{_THROUGH}\.?(?: of | +|[-/])?(?P<month>{_MONTH})"
        rf"(?:\.?,?(?: +|[-/])?(?P<year>{_YEAR}|(?<=[-/])\d\d)(?!\d))?",
        # 2026 Oct 5
        rf"(?P<year>{_YEAR}) (?P<month>{_MONTH}) (?P<day>\d\d?)(?![\d:])",
        # 20261005
        rf"(?P<year>{_YEAR})(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)",
        # 2026年10月5日
        rf"(?P<year>{_YEAR})年 ?(?P<month>\d\d?)月 ?(?P<day>\d\d?)日",
    )
]
_NAMED_MONTH_DATES = [pattern for pattern in _DATES if f"(?P<month>{_MONTH})" in pattern.pattern]
_FOREIGN_NUMBERS = [
    # 2026년 10월 5일, 10月5日
    re.compile(rf"(?:(?P<year>{_YEAR}) ?[年년] ?)?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일号]"),
    # 2026. 10. 5.
    re.compile(rf"(?P<year>{_YEAR})\. (?P<month>\d\d?)\. (?P<day>\d\d?)(?![\d:])\.?"),
]
# Two quick tests that save trying each pattern in turn.
_COULD_BE_DATE = re.compile(rf"(?P<named>\d\d? [a-z]|the |{_MONTH})|\d++(?!:)", re.IGNORECASE)
_COULD_BE_STAMP = re.compile(rf"\d|the |{_MONTH}|{_WEEKDAY}", re.IGNORECASE)
_WEEKDAY_BEFORE = re.compile(rf"({_WEEKDAY})(?:,| [-–—])? +", re.IGNORECASE)
_WEEKDAY_AFTER = re.compile(rf",? \(?({_WEEKDAY})\)?(?![\w'])(?! [a-z]{{3}})", re.IGNORECASE)
# A word that is set off after a time, and so may be its weekday. That of "10:15 Sat in on a call" is not.
_WORD_AFTER_TIME = re.compile(r",? ?[(\[（]([^\W\d]+)\.?[)\]）]|,? ([A-Z][a-z]+)(?=$|[:)\]]| [-–—|])")
# "mar" is Tuesday in several languages: mar. 6 janv. 2026.
_TUESDAY = re.compile(rf"mar\.? +\d\d? (?:de )?[^\W\d]+\.? (?:(?:de )?{_YEAR}|\d\d:\d\d:)", re.IGNORECASE)
_AM_PM = r"(?: ?(?P<am_pm>[ap])\.?m\b\.?)"
_TIME = re.compile(
    rf"(?P<hour>\d\d?)(?:(?P<separator>[:h.])(?P<minute>[0-5]\d)"
    rf"(?::(?P<second>[0-6]\d)(?:[.,]\d{{1,9}})?)?(?!\d|[.:]\d))?{_AM_PM}?",
    re.IGNORECASE,
)
# A time as file names have it: T1430, _14-30-00.
_PACKED_TIME = re.compile(r"[T_-](?P<hour>[0-2]\d)-?(?P<minute>[0-5]\d)(?:-?(?P<second>[0-5]\d))?(?!\d)")
_BEFORE_TIME = re.compile(r"[T_]|[\])]?,? *(?:at |[-–—@|·•/] *)?[(\[]?(?:~|ca\. ?|about |around )?")
_BEFORE_DATE = re.compile(r",? +(?:on |[-–—|·] )?")
# What may part a date from the same date with its time: the rest of an id such as 20261005_002.
_BEFORE_SAME_DATE = re.compile(r"[\w-]{0,12}+[\])]?[ :|–—-]+\[?(?=\w)")
_RANGE = re.compile(rf" ?{_TO} ?")
_NAMED_ZONE = re.compile(rf" ?\(?({zones.NAMED})(?![\w/]|-\w)\)?")
_BRACKETED_ZONE = re.compile(rf" ?[(\[（【]({zones.NAMED}|(?=.\d\d:?\d\d){zones.OFFSET})[)\]）】]")
# 14時30分, 14시 30분, 14：30
_EAST_ASIAN_TIME = re.compile(
    r" ?(?P<hour>[01]?\d|2[0-3])[時时点시：] ?(?P<minute>[0-5]?\d)[分분]?(?P<second>)"
)
_OFFSET = re.compile(rf" ?({zones.OFFSET})(?!\w|[:.]\d| ?[ap]m\b)")
# `date` prints the zone and the year after the time: Mon Oct 5 14:30:00 UTC 2026.
_DATE_COMMAND_END = re.compile(rf"(?: ([A-Z]{{3,5}}))? ({_YEAR})(?![\w:-])")


@dataclass(slots=True)
class Stamp:
    """What a stamp says, with nothing filled in. The date need not be a real one."""

    year: int | None = None
    month: int = 0  # 0 for a bare time
    day: int = 0
    swappable: bool = False  # 03/04: month and day could be the other way round
    weekday: int | None = None  # 0 for Monday
    seconds: int | None = None  # since midnight; past a day for a range that crosses it
    precision: str = "day"  # or "minute" or "second"
    zone: str | None = None
    # "22:00-02:00" has an offset or is a range. `seconds` and `zone` hold the first reading, and this
    # holds the seconds of the other.
    seconds_if_range: int | None = None
    end: int = 0  # the index just past the stamp, in the text that it was read from
    is_foreign: bool = False  # its date or weekday is written as another language has it
    # A month's name may mean different months, as "listopad" does. `month` then holds the earliest.
    month_by_language: dict[str, int] | None = None

    @property
    def order(self) -> tuple[int, int, int, int]:
        """A rough key to sort by, which heeds no zone."""
        return self.year or 0, *min(self.readings), self.seconds or 0

    def is_time_on(self, day: "Stamp") -> bool:
        """Whether `day` is a date alone, and this is the same date with a time."""
        is_same_date = day.year in (None, self.year) and not set(self.readings).isdisjoint(day.readings)
        return is_same_date and day.seconds is None and self.seconds is not None

    @property
    def readings(self) -> list[tuple[int, int]]:
        """Each (month, day) that the stamp could mean, month first before day first."""
        if self.swappable:
            return [(self.month, self.day), (self.day, self.month)]
        return [(self.month, self.day)]

    @property
    def dates(self) -> set[date]:
        """Each real date that the stamp could mean. There is none if it has no year."""
        dates = set()
        for month, day in self.readings:
            with suppress(ValueError):
                dates.add(date(self.year or 0, month, day))
        return dates


def read(text: str, start: int = 0, *, foreign: bool = False) -> Stamp | None:
    """The stamp that begins exactly at `start`. A range gives its end.

    `foreign` says that the file may not be English, so that any word may be a month or a weekday.
    """
    first = _read_one(text, start, foreign)
    if not first or not first.month:
        return first
    if first.seconds is None and (gap := _BEFORE_SAME_DATE.match(text, first.end)):
        fuller = _read_one(text, gap.end(), foreign)
        if fuller and fuller.is_time_on(first):
            first = fuller
    dash = _RANGE.match(text, first.end)
    if not dash or not _COULD_BE_STAMP.match(text, dash.end()):
        return first
    last = _read_one(text, dash.end(), foreign)
    if not last or not last.month:
        return first
    # A date alone does not end a range that began at a time. Nor does it if it runs on into words, as in
    # "2026-10-05 - 2026-11-01 release agreed".
    if last.seconds is None and (first.seconds is not None or _word_follows(text, last.end)):
        return first
    last.zone, last.is_foreign = last.zone or first.zone, first.is_foreign
    return last


def _read_one(text: str, start: int, foreign: bool) -> Stamp | None:
    """One date with any time after it, or one time with any date after it."""
    stamp = Stamp(end=start)
    if _read_date(text, stamp, foreign) or _read_foreign_weekday_and_date(text, stamp, foreign):
        _read_after_date(text, stamp, foreign)
        return stamp
    if not _read_time(text, stamp, stamp.end, dated=False):
        return None
    if gap := _BEFORE_DATE.match(text, stamp.end):
        time_end, weekday = stamp.end, stamp.weekday
        stamp.end = gap.end()
        if not _read_date(text, stamp, foreign):
            stamp.end, stamp.weekday = time_end, weekday
    if not stamp.month:
        _read_weekday_after_time(text, stamp, foreign)
    return stamp


def _read_weekday_after_time(text: str, stamp: Stamp, foreign: bool) -> None:
    if not (match := _WORD_AFTER_TIME.match(text, stamp.end)):
        return
    word = match[1] or match[2]
    if re.fullmatch(_WEEKDAY, word, re.IGNORECASE):
        stamp.weekday = _weekday_number(word)
    elif match[1] and (foreign or not word.isascii()) and len(weekdays := languages.weekdays(word)) == 1:
        stamp.weekday = min(weekdays)
    else:
        return
    stamp.end = match.end()
    if not stamp.zone:
        _read_zone(text, stamp, allow_short_offset=False)


def _read_after_date(text: str, stamp: Stamp, foreign: bool) -> None:
    """Read what may follow a date: a time, a zone, and the year where `date` prints it."""
    if packed := _PACKED_TIME.match(text, stamp.end):
        _set_time(stamp, packed)
        _read_zone(text, stamp, allow_short_offset=True)
    elif gap := _BEFORE_TIME.match(text, stamp.end):
        _read_time(text, stamp, gap.end(), dated=True)
    if stamp.seconds is None:
        _read_foreign_time(text, stamp, foreign or stamp.is_foreign)
    if stamp.seconds is None:
        if zone := _NAMED_ZONE.match(text, stamp.end) or _BRACKETED_ZONE.match(text, stamp.end):
            stamp.zone, stamp.end = zone[1], zone.end()
    elif stamp.year is None and (match := _DATE_COMMAND_END.match(text, stamp.end)):
        stamp.zone = match[1] or stamp.zone
        stamp.year, stamp.end = int(match[2]), match.end()
        _read_zone(text, stamp, allow_short_offset=False)


def _read_foreign_time(text: str, stamp: Stamp, foreign: bool) -> None:
    """Read what another language may put after a date: its weekday, its word for "at", and then a time."""
    if not _NAMED_ZONE.match(text, stamp.end):
        stamp.end = foreign_dates.weekday_end(text, stamp.end, foreign=foreign)
    if match := _EAST_ASIAN_TIME.match(text, stamp.end):
        _set_time(stamp, match)
        _read_zone(text, stamp, allow_short_offset=False)
        return
    gap = _BEFORE_TIME.match(text, stamp.end)
    if gap and _read_time(text, stamp, gap.end(), dated=True):
        return
    if foreign and (start := foreign_dates.time_start(text, stamp.end)):
        _read_time(text, stamp, start, dated=True)


def _read_foreign_weekday_and_date(text: str, stamp: Stamp, foreign: bool) -> bool:
    """Read a date that follows a weekday in another language, and say whether there was one."""
    word = foreign_dates.word_before_date(text, stamp.end, foreign=foreign)
    if not word:
        return False
    dated = Stamp(end=word.end())
    foreign = foreign or not word[1].isascii()
    if not _read_date(text, dated, foreign) or not (foreign or dated.is_foreign):
        return False
    if not (weekdays := languages.weekdays(word[1])):
        return False
    stamp.year, stamp.month, stamp.day, stamp.end = dated.year, dated.month, dated.day, dated.end
    stamp.swappable, stamp.month_by_language = dated.swappable, dated.month_by_language
    stamp.is_foreign = True
    stamp.weekday = min(weekdays) if len(weekdays) == 1 else None
    return True


def _read_foreign_date(text: str, stamp: Stamp, foreign: bool) -> bool:
    """Read a date as another language writes it, and say whether there was one."""
    for pattern in _FOREIGN_NUMBERS:
        match = pattern.match(text, stamp.end)
        if match and 1 <= int(match["month"]) <= 12:
            stamp.year = int(match["year"]) if match["year"] else None
            stamp.month, stamp.day, stamp.end = int(match["month"]), int(match["day"]), match.end()
            break
    else:
        if not (dated := foreign_dates.read_date(text, stamp.end, foreign=foreign)):
            return False
        stamp.year, stamp.month, stamp.day = dated.year, min(dated.months.values()), dated.day
        stamp.month_by_language, stamp.end = dated.months, dated.end
    stamp.is_foreign = True
    return True


def _read_date(text: str, stamp: Stamp, foreign: bool) -> bool:
    """Read a date and its weekday, and say whether there was a date. A weekday alone is still read."""
    if weekday := _WEEKDAY_BEFORE.match(text, stamp.end):
        stamp.weekday, stamp.end = _weekday_number(weekday[1]), weekday.end()
    if not (shape := _COULD_BE_DATE.match(text, stamp.end)):
        return foreign and _read_foreign_date(text, stamp, foreign)
    for pattern in _NAMED_MONTH_DATES if shape["named"] else _DATES:
        if match := pattern.match(text, stamp.end):
            break
    else:
        return _read_foreign_date(text, stamp, foreign)

    parts = match.groupdict()
    year = parts.get("year")
    swappable = "first" in parts
    if not year and _TUESDAY.match(text, stamp.end) and _read_foreign_weekday_and_date(text, stamp, True):
        stamp.is_foreign = False  # English reads a date here too, if the wrong one
        return True
    if swappable:
        month, day = int(parts["first"]), int(parts["second"])
    elif parts["month"] == "may" and not year:  # "3 may be enough"
        return False
    else:
        month, day = _month_number(parts["month"]), int(parts.get("through") or parts["day"])
    fits_as_written = 1 <= month <= 12 and 1 <= day <= 31
    fits_swapped = swappable and 1 <= day <= 12 and 1 <= month <= 31
    if not fits_as_written and not fits_swapped:
        return False

    stamp.month, stamp.day, stamp.swappable, stamp.end = month, day, swappable, match.end()
    if year:
        stamp.year = 2000 + int(year) if len(year) == 2 else int(year)
    if not weekday and (weekday := _WEEKDAY_AFTER.match(text, stamp.end)):
        stamp.weekday, stamp.end = _weekday_number(weekday[1]), weekday.end()
    return True


@lru_cache(maxsize=256)
def _month_number(month: str) -> int:
    """The number of a month that is written in digits or by name. It is 0 for an unknown name."""
    short = month[:3].casefold()
    if short.isdecimal():
        return int(short)
    return MONTHS.index(short) + 1 if short in MONTHS else 0


@lru_cache(maxsize=256)
def _weekday_number(weekday: str) -> int | None:
    short = weekday[:3].casefold()  # the pattern takes a Turkish İ or ı for an i, and this does not
    return WEEKDAYS.index(short) if short in WEEKDAYS else None


def _read_time(text: str, stamp: Stamp, start: int, *, dated: bool) -> bool:
    """Read a time or a range of times at `start`, with its zone, and say whether there was one.

    `dated` says that a date stands before it.
    """
    first = _TIME.match(text, start)
    if not first:
        return False
    dash = _RANGE.match(text, first.end())
    last = _TIME.match(text, dash.end()) if dash else None
    if last and not _is_time(last, dated=dated):
        last = None
    borrows_am_pm = last and last["am_pm"] and int(first["hour"]) <= 12  # the 1 of "1-2:30pm"
    if not _is_time(first, dated=dated) and not borrows_am_pm:
        return False
    _set_time(stamp, first)

    # A negative offset looks just like the end of a range. It is an offset in an ISO stamp, or after a space.
    offset = _OFFSET.match(text, first.end()) if last else None
    is_iso = bool(first["second"]) or text[start - 1 : start] == "T"
    if last and not (offset and (is_iso or offset[0].startswith(" "))):
        begins = stamp.seconds or 0
        _set_time(stamp, last, first["am_pm"])
        ends = stamp.seconds or 0
        if ends < begins:  # the range runs past noon, as "11:00-2:30" does, or past midnight
            has_am_pm = first["am_pm"] or last["am_pm"]
            twelve_hour_clock = not has_am_pm and ends >= _HOUR and begins < 13 * _HOUR
            past_noon = twelve_hour_clock and ends + 12 * _HOUR > begins
            ends += 12 * _HOUR if past_noon else 24 * _HOUR
            if offset and dated and not twelve_hour_clock:  # it may be an offset after all
                stamp.seconds, stamp.zone, stamp.seconds_if_range = begins, offset[1], ends
                return True
            stamp.seconds = ends
    _read_zone(text, stamp, allow_short_offset=is_iso)
    return True


def _is_time(match: re.Match[str], *, dated: bool) -> bool:
    """Whether a match of _TIME is a time of day, and not some other number."""
    hour = int(match["hour"])
    if match["am_pm"]:
        return hour <= 23
    if not match["minute"] or hour > 24 or (hour == 24 and match["minute"] != "00"):
        return False
    if match["separator"] == ":":
        return True
    # 1.25 is a number and 2h30 a duration. 14h30 is a time, and so is 14.30 after a date.
    return len(match["hour"]) == 2 and (dated or match["separator"] == "h")


def _set_time(stamp: Stamp, match: re.Match[str], default_am_pm: str | None = None) -> None:
    hour, second = int(match["hour"]), match["second"]
    am_pm = (match["am_pm"] if match.re is _TIME else None) or default_am_pm
    if am_pm and hour <= 12:
        hour = hour % 12 + (12 if am_pm in "pP" else 0)
    stamp.seconds = hour * _HOUR + int(match["minute"] or 0) * 60
    if second:
        stamp.seconds += min(59, int(second))  # a leap second stays in its minute
    stamp.precision, stamp.end = "second" if second else "minute", match.end()


def _read_zone(text: str, stamp: Stamp, *, allow_short_offset: bool) -> None:
    """Read the offset or the zone's name that follows a time, if one does.

    An offset of hours alone needs `allow_short_offset`, and no word after it. `date` prints "+03" for a
    zone with no name, but "14:00 +12 tests" has no offset.
    """
    offset = _OFFSET.match(text, stamp.end)
    if offset and (
        len(offset[1]) > _SHORT_OFFSET or (allow_short_offset and not _word_follows(text, offset.end()))
    ):
        stamp.zone, stamp.end = offset[1], offset.end()
    elif zone := _NAMED_ZONE.match(text, stamp.end) or _BRACKETED_ZONE.match(text, stamp.end):
        stamp.zone, stamp.end = zone[1], zone.end()


def _word_follows(text: str, index: int) -> bool:
    """Whether a space and a lower-case word stand at `index`."""
    return re.match(r" [a-z]", text[index : index + 2]) is not None
