"""Time zones as they are written after a time."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache

# Hours east of UTC. Where a name has several meanings, the one that gives the earliest time is first.
_NAMES: dict[tuple[float, ...], str] = {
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
_HOURS = {name: hours for hours, names in _NAMES.items() for name in names.split()}
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_AREAS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US|Etc"

OFFSET = r"[+\-−](?:0\d|1[0-4])(?::?(?:00|30|45))?"
NAMED = (
    r"(?i:UTC|GMT) ?[+\-−](?:1[0-4]|0?\d)(?::?(?:00|30|45))?(?!:?\d)"
    rf"|(?:{_AREAS})(?:/[A-Za-z_]+(?:-[a-z]+-\w+)?)+"
    rf"|{'|'.join(sorted([*_HOURS, *_REGIONS], key=len, reverse=True))}"
    r"|utc|gmt|[ecmp][ds]t|ces?t|bst|jst"
)


def resolve(name: str, year: int, local: tzinfo) -> tuple[tzinfo, bool]:
    """The zone, and whether that is certain. If it is not, the zone that gives the earliest time."""
    return _resolve(name, year if name.upper() in _HOURS else 0, local)


@cache
def _resolve(name: str, year: int, local: tzinfo) -> tuple[tzinfo, bool]:
    if found := re.fullmatch(r"(?i:UTC|GMT)? ?([+\-−])(\d\d?):?(\d\d)?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset), True
    if hours := _HOURS.get(name.upper()):
        for month in (1, 7):  # the user's own zone settles what its name means
            at_home = datetime(year, month, 1, tzinfo=local)
            if at_home.tzname() == name.upper():
                return timezone(at_home.utcoffset() or timedelta()), True
        return (timezone(timedelta(hours=hours[0])) if hours[0] else UTC), len(hours) == 1
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(_REGIONS.get(name, name)), True
    except (KeyError, OSError, ValueError):
        return timezone(timedelta(hours=14)), False
