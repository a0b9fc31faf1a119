"""Times and durations on the command line."""

import datetime

from shiftlog.errors import UsageError
from shiftlog.times import durations


def read_duration(written: str) -> float:
    try:
        return durations.parse(written)
    except ValueError as error:
        raise UsageError(str(error)) from None


def read_time(written: str, tz: datetime.tzinfo, now: float, *, ahead: bool) -> float:
    """An ISO date or time, a time of day, or a duration. The last two count from `now`."""
    direction = 1 if ahead else -1
    try:
        return now + direction * durations.parse(written)
    except ValueError:
        pass
    try:
        if ":" in written[:3]:
            of_day = datetime.time.fromisoformat(written.zfill(5))
            today = datetime.datetime.combine(datetime.datetime.fromtimestamp(now, tz).date(), of_day, tz)
            on_wrong_side = (today.timestamp() > now) != ahead
            return (today + datetime.timedelta(days=direction if on_wrong_side else 0)).timestamp()
        parsed = datetime.datetime.fromisoformat(written)
        if 1970 <= parsed.year <= 3000:
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=tz)).timestamp()
    except ValueError:
        pass
    raise UsageError(f'"{written}" is not a time. Write it like 2026-10-05, "2026-10-05 09:00", 09:00 or 3d.')
