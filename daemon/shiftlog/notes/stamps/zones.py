"""Time zones as they are written after a time."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

# Hours east of UTC. Where a name has several meanings, the one that gives the earliest time is first.
_NAMES_BY_HOURS: dict[tuple[float, ...], str] = {
    (0,): "Z UTC UT GMT WET",
    (1,): "BST CET MEZ WAT WEST",
    (2,): "CEST MESZ EET SAST CAT",
    (3,): "EEST MSK EAT IDT TRT",
    (5,): "PKT",
    (5.5, 2, 1): "IST",
    (5.75,): "NPT",
    (7,): "ICT WIB",
    (8,): "HKT SGT AWST PHT MYT WITA",
    (9,): "JST KST",
    (9.5,): "ACST",
    (10,): "AEST",
    (10.5,): "ACDT",
    (11,): "AEDT",
    (12,): "NZST",
    (13,): "NZDT",
    (-2.5,): "NDT",
    (-3,): "ADT BRT CLST",
    (-3.5,): "NST",
    (3, -4): "AST",
    (-4,): "EDT CLT",
    (-5,): "EST CDT",
    (8, -6): "CST",
    (-6,): "MDT",
    (-7,): "MST PDT",
    (-8,): "PST AKDT",
    (-9,): "AKST",
    (-10,): "HST",
}
_HOURS_BY_NAME = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_AREAS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Etc"
_EARLIEST_ZONE = timezone(timedelta(hours=14))  # no clock is further ahead of UTC

OFFSET = r"[+\-−](?:0\d|1[0-4])(?::?(?:00|30|45))?"
NAMED = (
    r"(?i:UTC|GMT) ?[+\-−](?:1[0-4]|0?\d)(?::?(?:00|30|45))?(?!:?\d)"
    rf"|(?:{_AREAS})(?:/[A-Za-z_]+(?:-[a-z]+-\w+)?)+"
    rf"|{'|'.join(sorted([*_HOURS_BY_NAME, *_REGIONS], key=len, reverse=True))}"
    r"|utc|gmt|[ecmp][ds]t|ces?t|bst|jst"
)


def resolve(name: str, year: int, local: tzinfo) -> tuple[tzinfo, bool]:
    """The zone that `name` means, and whether that is certain.

    If it is not, this is the zone that gives the earliest time. `local` is the user's own zone.
    """
    # Only an abbreviation depends on the year, so other names share one place in the cache.
    return _resolve(name, year if name.upper() in _HOURS_BY_NAME else 0, local)


@cache
def _resolve(name: str, year: int, local: tzinfo) -> tuple[tzinfo, bool]:
    if match := re.fullmatch(r"(?i:UTC|GMT)? ?([+\-−])(\d\d?):?(\d\d)?", name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset), True
    if hours := _HOURS_BY_NAME.get(name.upper()):
        # If the user's own zone has this name, in winter or in summer, that settles what it means.
        for month in (1, 7):
            local_time = datetime(year, month, 1, tzinfo=local)
            if local_time.tzname() == name.upper():
                return timezone(local_time.utcoffset() or timedelta()), True
        zone = timezone(timedelta(hours=hours[0])) if hours[0] else UTC
        return zone, len(hours) == 1

    try:
        return ZoneInfo(_REGIONS.get(name, name)), True
    except (KeyError, OSError, ValueError):
        return _EARLIEST_ZONE, False
