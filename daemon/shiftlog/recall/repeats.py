"""Which passages repeat one another: the same words from the same speaker, but for their stamps.

A stamp tells when a text was written. Any other date or time, such as a deadline, is part of what it says.
"""

import re
from datetime import tzinfo
from hashlib import blake2b

from shiftlog.recall.passages import Passage
from shiftlog.times import local_time, when

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = (
    r"\d{4}[-/]\d\d[-/]\d\d|20\d{6}"
    rf"|(?:\d{{1,2}}(?:st|nd|rd|th)? {_MONTH}|{_MONTH} {{1,2}}\d{{1,2}}(?:st|nd|rd|th)?)(?:,? 20\d\d)?"
)
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m)?"
_FRACTION_AND_ZONE = r"(?:[.,]\d{1,9})?(?:z| ?(?:utc|gmt|[+-]\d\d:?\d\d))?"
_DATE_OR_TIME = re.compile(
    r"(?<![^\W_])(?P<deadline>(?:to|by|until|till|due|before)(?: on| at)?:? )?"
    rf"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?(?P<date>{_DATE})"
    rf"(?P<with_time>(?:[t_]|,? | at )(?:{_TIME}|\d{{6}}){_FRACTION_AND_ZONE})?"
    rf"|(?P<time>{_TIME}){_FRACTION_AND_ZONE})(?![^\W_])",
    re.IGNORECASE,
)
_JUST_BEFORE = 3600  # seconds. A time of day with no date is a stamp if the text was written so soon after


def key(passage: Passage, place: str, tz: tzinfo) -> bytes:
    """What a passage shares with its repeats. `place` keeps apart those of different agents and sources."""

    def unstamped(match: re.Match[str]) -> str:
        return "\0" if passage.at is not None and _is_stamp(match, passage.at, tz) else match[0]

    text = _DATE_OR_TIME.sub(unstamped, passage.text)
    whole = "\0".join((place, passage.by, passage.sender, passage.kind, text))
    return blake2b(whole.encode(errors="replace"), digest_size=8).digest()


def _is_stamp(match: re.Match[str], written_at: float, tz: tzinfo) -> bool:
    if match["deadline"]:
        return False
    try:
        named = when.read(
            (match["date"] or match["time"]).replace("/", "-"), tz, written_at + 60, ahead=False
        )
    except ValueError:
        return False
    opens_a_line = match.string[max(0, match.start() - 2) : match.start()].rstrip("[(")[-1:] in ("", "\n")
    if match["time"]:
        is_a_logs = opens_a_line and match["time"].count(":") == 2
        return is_a_logs or written_at - named <= _JUST_BEFORE
    today = local_time.midnight(written_at, tz)
    if match["with_time"]:  # in another zone, it may be tomorrow already
        return named <= today or (named <= written_at + 14 * 3600 and match["with_time"].count(":") > 1)
    return local_time.midnight(today - 1, tz) <= named <= today or (opens_a_line and named <= today)
