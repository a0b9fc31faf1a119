"""Reading a date whose month is named in a language other than English, and weekdays likewise.

stamps.py comes here when its own patterns fail. The shapes are matched first, and languages.py is asked only
about one that English is unlikely to have, unless `foreign` says that the file may not be English.
"""

import re
from functools import cache
from typing import NamedTuple

from shiftlog.notes.stamps import languages

# Letters, and the vowel signs of Indian and Thai scripts, which \w lacks.
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff\u0e31-\u0e4e])"
_WORD = rf"{_LETTER}++(?:[.'-]{_LETTER}++){{0,2}}"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?![\d:]|[-/.]\d)"
_DAY = r"(?P<day>[0-3]?\d)"
_DAY_FIRST = (
    rf"{_DAY}(?:(?:[-–]|\.[-–])(?P<through>[0-3]?\d))?(?:(?:er|\.?[º°]|-?го)? +|\. *|-)(?:[dD]e |d[’'])?"
    rf"(?:ב(?=\w{{3}}))?(?P<month>(?:[Tt]háng|thg) \d\d?|{_WORD})"
    rf"(?:\.?,?(?: +(?:del? |năm )?|-){_YEAR}(?: ?(?:года|року|[гр]\.|r\.)|\.(?= \d))?)?"
)
_YEAR_FIRST = rf"{_YEAR}\.? (?:m\. )?(?P<month>{_WORD})\.? {_DAY}(?![\d:])(?:\.| d\.)?"
_MONTH_FIRST = rf"(?P<month>{_WORD})\.? {_DAY}, {_YEAR}"
_TIME_THEN_YEAR = r"\.? \d\d:\d\d:\d\d (?:[A-Z]{3,5} )?20\d\d"  # as `date` prints them
# What shows that a day and a word are a whole date, though they have no year.
_DATE_ENDS = r"\.?(?:\s*(?:$|[:：|,)\](]|[-–—] )| (?:\w{1,3} ){0,2}\d\d?[:h]\d\d)"
_WEEKDAY_BEFORE = rf"((?:[Tt]hứ|[Cc]hủ) \w+|{_WORD})\.?(?:,| [-–—])? +(?:(?:de[nr]?|le|el|il) )?(?=\d)"
_WEEKDAY_AFTER = rf",? ?[(（]({_WORD})\.?[)）]|,? ?({_WORD})\.?(?=,? \d\d?[:h]\d\d|[\]>]|$)"
_IN_BRACKETS = r"(?: \d\d?:\d\d(?:-\d\d?:\d\d)?)?[\]>]"
# The word for "at", which Babel's data lacks. Not any word will do: "bis 16:00" is a deadline.
_BEFORE_TIME = r",? (?:um|à|a las?|às|alle(?: ore)?|ore|om|kl\.?|klo|o|godz\.|v|в|о|saat|lúc|pukul) "


class Date(NamedTuple):
    year: int | None
    months: dict[str, int]  # the month's number in each language that has this name
    day: int
    end: int


def read_date(text: str, start: int, *, foreign: bool) -> Date | None:
    """The date that begins exactly at `start`."""
    if not foreign and not _may_be_date(text, start):
        return None
    match = _match(_DAY_FIRST, text, start) or _match(_YEAR_FIRST, text, start)
    if not match and foreign:
        match = _match(_MONTH_FIRST, text, start)
    if not match:
        return None
    word, year = match["month"], match["year"]
    has_year = bool(year or _match(_TIME_THEN_YEAR, text, match.end()))
    if not word.isascii():
        months = languages.month(word, in_full=not has_year and not _match(_DATE_ENDS, text, match.end()))
    elif has_year and (foreign or match.re.pattern == _DAY_FIRST):
        months = languages.month(word)
    elif foreign and _match(_DATE_ENDS, text, match.end()):
        # Many abbreviations are words too, as "set" and "ago" are. A dot or a time tells them apart.
        months = languages.month(word, in_full=not re.match(r"\.| \d", text[match.end() :]))
    else:
        return None
    day = int(match.groupdict().get("through") or match["day"])
    return Date(int(year) if year else None, months, day, match.end()) if months and 1 <= day <= 31 else None


def word_before_date(text: str, start: int, *, foreign: bool) -> re.Match[str] | None:
    """The word at `start`, if it stands as a weekday does before a number. Group 1 is the word."""
    if not foreign and not _may_be_date(text, start):
        return None
    return _match(_WEEKDAY_BEFORE, text, start)


def weekday_end(text: str, start: int, *, foreign: bool) -> int:
    """The index past the weekday that follows a date at `start`, or `start` if there is none."""
    if not foreign and text.isascii() and "]" not in text and ">" not in text:
        return start
    match = _match(_WEEKDAY_AFTER, text, start)
    if not match:
        return start
    word = match[1] or match[2]
    # Org puts nothing else between a date and its closing bracket, so a short word needs no looking up.
    if len(word) <= 3 and word not in ("at", "by") and _match(_IN_BRACKETS, text, match.end()):
        return start if word.isupper() and len(word) == 3 else match.end()  # that is a zone
    return match.end() if (foreign or not word.isascii()) and languages.weekdays(word) else start


def time_start(text: str, start: int) -> int | None:
    """Where the time begins, if the language's word for "at" stands between it and a date at `start`."""
    match = _match(_BEFORE_TIME, text, start)
    return match.end() if match else None


def _may_be_date(text: str, start: int) -> bool:
    """A quick test for a file in English, where a foreign date needs a year or a foreign letter."""
    return (
        languages.has_foreign_letters(text)
        or _match(r".{0,40}[ -](?:19|20)\d\d(?![-/\d])", text, start) is not None
    )


def _match(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """Match at `start`. Patterns are compiled on first use, which most English files never come to."""
    return _compiled(pattern).match(text, start)


_compiled = cache(re.compile)
