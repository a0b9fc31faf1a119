"""Stamps that one line cannot vouch for: a date after an unknown label, and a time with a dot.

"Frist: 2026-05-10" looks just like "Datum: 2026-05-04", and the price 16.20 like the time. So outline.py
only collects such lines, and the functions here choose among them with the whole file in view.
"""

import re
from datetime import date
from itertools import pairwise

from shiftlog.notes.reading import lines, plans
from shiftlog.notes.reading.lines import StampedLine
from shiftlog.notes.stamps import stamps
from shiftlog.notes.stamps.stamps import Stamp

_LABEL_LIMIT = 40  # characters
_LABEL_WORDS = 4
_LABEL_END = re.compile(r"(?:[:：]|\s[-–—])\s*[\[<(（]*$")
_COLON_SOON = re.compile(r"[^:：.,]{0,30}[:：]| [-–—] ")
_STAMP_START = re.compile(r"(?<=[\s:：\[<(（])\w")
_LOG_LABEL = re.compile(rf"{lines.LOG_WORD}|date|finished|completed|ended")
_DOTTED = re.compile(
    r"[\s#*_`\[+•-]*(?P<first>\d+\.\d+)(?: ?[-–—] ?(?P<last>\d+\.\d+))?(?P<word> Uhr\b)?"
    r"[*_`\]]*(?:[\s:|–—-]*\s|$)"
)
_DOTTED_TIME = re.compile(r"([01]?\d|2[0-3])\.([0-5]\d)")
# What follows a price, a measure or a version.
_UNIT = re.compile(
    r"[$€£¥%]|(?:USD|EUR|GBP|CHF|[A-Z]{2}[KD]|LTS|[KMGT]i?B)\b|(?i:euros?|dollars?|kr|ms|s|kg|km|released?)\b"
)


def read_labelled(row: str, *, foreign: bool) -> tuple[str, StampedLine] | None:
    """Read a line that has a few words and then a date with a year. Gives the label's first word too."""
    line = row.lstrip()
    bullet = lines.BULLET.match(line)
    source = line[bullet.end() :] if bullet else line
    text = lines.without_emphasis(source)
    if text.startswith((">", "[ ]", "|", "{", "\\", "<!--")):
        return None
    for word in _STAMP_START.finditer(text, 0, _LABEL_LIMIT):
        stamp = stamps.read(text, word.start(), foreign=foreign)
        if not stamp:
            continue
        label, after = text[: word.start()], text[stamp.end :]
        words = re.findall(r"[^\W\d_]+", label)
        if not stamp.year or not words or len(label.split()) > _LABEL_WORDS or plans.is_named_in(label):
            return None
        is_in_label = (source.startswith(("**", "__")) or bullet) and _COLON_SOON.match(after)
        if not _LABEL_END.search(label) and not (
            is_in_label and not lines.PREPOSITION.search(label.rstrip())
        ):
            return None
        if lines.PLAN_AFTER.match(after):
            return None
        return words[0].casefold(), StampedLine("bullet" if bullet else "bare", stamp, source.rstrip(), label)
    return None


def is_log_label(label: str) -> bool:
    """Whether a label is an English word for a record of work."""
    return _LOG_LABEL.fullmatch(label) is not None


def choose_label(labelled: dict[str, dict[int, StampedLine]], latest: date) -> tuple[str | None, bool]:
    """The label whose lines are the file's entries, and whether one with a later date was passed over.

    A label that is only ever before dates later than `latest` marks a plan. Of the others, a word for a
    record of work is preferred, and then the label whose newest date is the earliest. A date alone does
    not contradict a time on that day.
    """
    newest = {
        label: max((line.stamp for line in by_line.values()), key=lambda stamp: stamp.order)
        for label, by_line in labelled.items()
        if min(line.stamp.order[:3] for line in by_line.values()) <= (latest.year, latest.month, latest.day)
    }
    choices = [label for label in newest if is_log_label(label)] or list(newest)
    if not choices:
        return None, False
    vaguer = {one for one in choices if any(newest[other].is_time_on(newest[one]) for other in choices)}
    chosen = min((label for label in choices if label not in vaguer), key=lambda label: newest[label].order)
    return chosen, any(newest[chosen].order < stamp.order for stamp in newest.values())


def starts_with_dotted_number(row: str) -> bool:
    return _DOTTED.match(row) is not None


def dotted_times(rows: list[str], days: list[list[int]]) -> dict[int, StampedLine]:
    """The lines whose dotted numbers are times. `days` has the lines that start with one, for each day.

    All those of a day must be times of day, with no unit, and in order. The file must also show that it
    writes times so: by a leading zero, by "Uhr", or by a day of several that each begin a sentence.
    """
    times: dict[int, StampedLine] = {}
    is_shown = False
    for numbers in days:
        matches = {number: match for number in numbers if (match := _DOTTED.match(rows[number]))}
        day = {number: line for number, match in matches.items() if (line := _read_dotted(match))}
        seconds = [line.stamp.seconds or 0 for line in day.values()]
        steps = {after > before for before, after in pairwise(seconds) if after != before}
        if len(day) < len(numbers) or len(steps) > 1:
            continue
        has_mark = any(re.match(r"0\d", match["first"]) or match["word"] for match in matches.values())
        two_digit_hours = all(match["first"][2] == "." for match in matches.values())
        sentences = two_digit_hours and not any(line.rest[:1].islower() for line in day.values())
        is_shown = is_shown or has_mark or (sentences and len(day) > 1)
        if has_mark or sentences:
            times |= day
    return times if is_shown else {}


def _read_dotted(match: re.Match[str]) -> StampedLine | None:
    time, rest = _DOTTED_TIME.fullmatch(match["last"] or match["first"]), match.string[match.end() :].rstrip()
    if not time or not _DOTTED_TIME.fullmatch(match["first"]):
        return None
    if not rest or _UNIT.match(rest) or lines.PLAN_AFTER.match(rest):
        return None
    stamp = Stamp(seconds=int(time[1]) * 3600 + int(time[2]) * 60, precision="minute")
    return StampedLine("bullet" if lines.BULLET.match(match.string.lstrip()) else "bare", stamp, rest)
