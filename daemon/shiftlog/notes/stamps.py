"""Reading the time at the start of an entry."""

import re
from datetime import datetime, tzinfo

_STAMP = re.compile(
    r"(?:#{1,6} +|[-*] +)?\[?(\d{4}-\d\d-\d\d)"
    r"(?:[ T](\d\d:\d\d)(:\d\d)?(?: ?(Z|[+-]\d\d:?\d\d))?)?\]?(?![\w:.])"
)


def read(line: str, tz: tzinfo) -> tuple[float, str, str] | None:
    """The time, its precision and the rest of the line."""
    if not (found := _STAMP.match(line)):
        return None
    day, minute, second, offset = found.groups()
    try:
        moment = datetime.fromisoformat(f"{day}T{minute or '00:00'}{second or ''}{offset or ''}")
        at = (moment if offset else moment.replace(tzinfo=tz)).timestamp()
    except (ValueError, OverflowError):
        return None
    return at, "second" if second else "minute" if minute else "day", line[found.end() :].strip()
