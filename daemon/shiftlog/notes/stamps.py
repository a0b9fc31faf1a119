"""One stamp, as written: a date, a time or both. What it leaves open is settled in placing.py.

Hand-written, because date libraries fill gaps and settle ambiguities silently, and are too slow for 5 MB.
"""

import re
from dataclasses import dataclass

from shiftlog.notes import zones

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_TO = r"(?:[-–—~→]|->|\.\.|to\b|until\b)"
_THROUGH = rf"(?:(?:[-–]| ?– ?)(?P<through>\d\d?){_ORDINAL}(?![\d:]| ?[ap]m))?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<year>{_YEAR})(?P<s>[-/._])(?P<month>\d\d?|{_MONTH})(?P=s)(?P<day>\d\d?)(?!\d|\.\d)",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>(?:19|20)\d\d)(?!\d|\.\d)",
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d(?![\d:]))?(?!\d|\.\d)",
        rf"(?P<a>\d\d?)(?P<s>[-/])(?P<b>\d\d?)(?P=s)(?P<year>{_YEAR}|\d\d)(?![\d/]|-\d)",
        r"(?P<a>\d\d?)/(?P<b>\d\d?)(?=,? (?:at )?\d\d?(?::\d\d| ?[ap]m))",
        rf"(?P<month>{_MONTH})\.? +(?P<day>\d\d?){_ORDINAL}{_THROUGH}(?![\w%]|[:.]\d)"
        rf"(?:,? +(?P<year>{_YEAR})(?![\w:]\d|\w))?",
        rf"(?:the )?(?P<day>\d\d?){_ORDINAL}{_THROUGH}\.?(?: of | +|[-/])?(?P<month>{_MONTH})"
        rf"(?:\.?,?(?: +|[-/])?(?P<year>{_YEAR}|(?<=[-/])\d\d)(?!\d))?",
        rf"(?P<year>{_YEAR}) (?P<month>{_MONTH}) (?P<day>\d\d?)(?![\d:])",
        rf"(?P<year>{_YEAR})(?P<month>[01]\d)(?P<day>[0-3]\d)(?!\d)",
        rf"(?P<year>{_YEAR})年 ?(?P<month>\d\d?)月 ?(?P<day>\d\d?)日",
    )
]
_COULD_BE_DATE = re.compile(rf"\d++(?!:)|the |{_MONTH}", re.IGNORECASE)
_COULD_BE_STAMP = re.compile(rf"\d|the |{_MONTH}|{_WEEKDAY}", re.IGNORECASE)
_WEEKDAY_BEFORE = re.compile(rf"({_WEEKDAY})(?:,| [-–—])? +", re.IGNORECASE)
_WEEKDAY_AFTER = re.compile(rf",? \(?({_WEEKDAY})\)?(?![\w'])(?! [a-z]{{3}})", re.IGNORECASE)
_HALF = r"(?: ?(?P<half>[ap])\.?m\b\.?)"
_TIME = re.compile(
    rf"(?P<hour>\d\d?)(?:(?P<s>[:h.])(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d)(?:[.,]\d{{1,9}})?)?(?!\d|[.:]\d))?{_HALF}?",
    re.IGNORECASE,
)
_PACKED_TIME = re.compile(r"[T_-](?P<hour>[0-2]\d)-?(?P<minute>[0-5]\d)(?:-?(?P<second>[0-5]\d))?(?!\d)")
_BEFORE_TIME = re.compile(r"[T_]|[\])]?,? *(?:at |[-–—@|·•/] *)?[(\[]?(?:~|ca\. ?|about |around )?")
_BEFORE_DATE = re.compile(r",? +(?:on |[-–—|·] )?")
_RANGE = re.compile(rf" ?{_TO} ?")
_NAMED_ZONE = re.compile(rf" ?\(?({zones.NAMED})(?![\w/]|-\w)\)?")
_OFFSET = re.compile(rf" ?({zones.OFFSET})(?!\w|[:.]\d| ?[ap]m\b)")
_DATE_COMMAND_END = re.compile(rf"(?: ([A-Z]{{3,5}}))? ({_YEAR})(?![\w:-])")


@dataclass(slots=True)
class Stamp:
    year: int | None = None
    month: int = 0  # 0 for a bare time
    day: int = 0
    swappable: bool = False  # 03/04: month and day could be the other way round
    weekday: int | None = None
    seconds: int | None = None  # since midnight; past a day for a range that crosses it
    precision: str = "day"
    zone: str | None = None
    or_until: int | None = None  # "22:00-02:00" is an offset or a range
    end: int = 0

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each (month, day) that it could mean."""
        return (
            [(self.month, self.day), (self.day, self.month)] if self.swappable else [(self.month, self.day)]
        )


def read(text: str, start: int = 0) -> Stamp | None:
    """The stamp that begins exactly at `start`. A range gives its end."""
    stamp = _single(text, start)
    if stamp and stamp.month and (dash := _RANGE.match(text, stamp.end)):
        last = _single(text, dash.end()) if _COULD_BE_STAMP.match(text, dash.end()) else None
        if last and last.month and (last.seconds is not None or stamp.seconds is None):
            last.zone = last.zone or stamp.zone
            # "2026-10-05 - 2026-11-01 release agreed" is no range if the second date runs on into words.
            return (
                stamp if re.match(r" [a-z]", text[last.end : last.end + 2]) and last.seconds is None else last
            )
    return stamp


def _single(text: str, start: int) -> Stamp | None:
    stamp = Stamp(end=start)
    if _date(text, stamp):
        if packed := _PACKED_TIME.match(text, stamp.end):
            _set_time(stamp, packed)
            _zone(text, stamp, attached=True)
        elif gap := _BEFORE_TIME.match(text, stamp.end):
            _time(text, stamp, gap.end(), dated=True)
        if stamp.seconds is None and (named := _NAMED_ZONE.match(text, stamp.end)):
            stamp.zone, stamp.end = named[1], named.end()
        if (
            stamp.seconds is not None
            and stamp.year is None
            and (rest := _DATE_COMMAND_END.match(text, stamp.end))
        ):
            stamp.zone, stamp.year, stamp.end = rest[1] or stamp.zone, int(rest[2]), rest.end()
            _zone(text, stamp, attached=False)
        return stamp
    if not _time(text, stamp, stamp.end, dated=False):
        return None
    if gap := _BEFORE_DATE.match(text, stamp.end):
        end, stamp.end = stamp.end, gap.end()
        if not _date(text, stamp):
            stamp.end = end
    return stamp


def _date(text: str, stamp: Stamp) -> bool:
    if named := _WEEKDAY_BEFORE.match(text, stamp.end):
        stamp.weekday, stamp.end = WEEKDAYS.index(named[1][:3].casefold()), named.end()
    if not _COULD_BE_DATE.match(text, stamp.end):
        return False
    for pattern in _DATES:
        if found := pattern.match(text, stamp.end):
            break
    else:
        return False
    parts = found.groupdict()
    if "a" in parts:
        month, day = int(parts["a"]), int(parts["b"])
    else:
        word = parts["month"][:3].casefold()
        month = int(word) if word.isdecimal() else MONTHS.index(word) + 1 if word in MONTHS else 0
        day = int(parts.get("through") or parts["day"])
        if parts["month"] == "may":  # "3 may be enough"
            month *= bool(parts.get("year"))
    if not (0 < min(month, day) <= 12 and max(month, day) <= 31 and (month <= 12 or "a" in parts)):
        return False
    stamp.month, stamp.day, stamp.swappable, stamp.end = month, day, "a" in parts, found.end()
    if year := parts.get("year"):
        stamp.year = int(year) + 2000 * (len(year) == 2)
    if not named and (named := _WEEKDAY_AFTER.match(text, stamp.end)):
        stamp.weekday, stamp.end = WEEKDAYS.index(named[1][:3].casefold()), named.end()
    return True


def _time(text: str, stamp: Stamp, start: int, *, dated: bool) -> bool:
    first = _TIME.match(text, start)
    if not first:
        return False
    dash = _RANGE.match(text, first.end())
    second = _TIME.match(text, dash.end()) if dash else None
    if second and not _is_time(second, dated=dated):
        second = None
    if not _is_time(first, dated=dated) and not (second and second["half"] and int(first["hour"]) <= 12):
        return False
    _set_time(stamp, first)
    # ISO's own negative offset looks just like the end of a range.
    offset = _OFFSET.match(text, first.end())
    iso = bool(first["second"]) or text[start - 1 : start] == "T"
    if second and not (offset and (iso or offset[0].startswith(" "))):
        begins = stamp.seconds or 0
        _set_time(stamp, second, first["half"])
        ends = stamp.seconds or 0
        if ends < begins:
            twelve_hour = not first["half"] and not second["half"] and begins < 13 * 3600 > ends >= 3600
            stamp.seconds = ends + (12 if twelve_hour and ends + 43200 > begins else 24) * 3600
            if offset and dated and not twelve_hour:
                stamp.or_until, stamp.seconds, stamp.zone = stamp.seconds, begins, offset[1]
                return True
    _zone(text, stamp, attached=iso)
    return True


def _is_time(found: re.Match[str], *, dated: bool) -> bool:
    hour = int(found["hour"])
    if found["half"]:
        return hour <= 23
    if not found["minute"] or hour > 24 or (hour == 24 and found["minute"] != "00"):
        return False
    # 1.25 is a number and 2h30 a duration, unless a date and two digits say otherwise.
    return found["s"] == ":" or (len(found["hour"]) == 2 and (dated or found["s"] == "h"))


def _set_time(stamp: Stamp, found: re.Match[str], half: str | None = None) -> None:
    hour = int(found["hour"])
    half = found.groupdict().get("half") or half
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half.lower() == "p")
    stamp.seconds = hour * 3600 + int(found["minute"] or 0) * 60 + min(59, int(found["second"] or 0))
    stamp.precision, stamp.end = "second" if found["second"] else "minute", found.end()


def _zone(text: str, stamp: Stamp, *, attached: bool) -> None:
    offset = _OFFSET.match(text, stamp.end)
    # "14:00 +12 tests" has no offset, but `date` prints "+03" for zones with no name.
    if offset and (len(offset[1]) > 3 or (attached and not re.match(r" [a-z]", text[offset.end() :][:2]))):
        stamp.zone, stamp.end = offset[1], offset.end()
    elif named := _NAMED_ZONE.match(text, stamp.end):
        stamp.zone, stamp.end = named[1], named.end()
