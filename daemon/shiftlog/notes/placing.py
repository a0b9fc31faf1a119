"""From stamps to moments, using the rest of the file. Where the file does not settle it, the earlier one."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta, tzinfo
from itertools import groupby, pairwise

from shiftlog.notes import stamps, zones
from shiftlog.notes.outline import Item
from shiftlog.notes.stamps import Stamp

_DAY = 86400
_NIGHT = 8 * 3600  # the longest silence that is taken to run past midnight
_DISORDER = timedelta(days=31)  # how far out of order a date may be without being from another year


class Placer:
    def __init__(
        self, rows: list[str], items: list[Item], tz: tzinfo, written_by: float, context: str
    ) -> None:
        """`context` is where a date for the whole file may stand: its front matter and name."""
        self.rows = rows
        self.items = items
        self.tz = tz
        self.written_by = written_by
        self.latest = datetime.fromtimestamp(written_by, tz).date() + timedelta(days=1)
        self.doubts: dict[str, list[int]] = {}
        self.anchors: set[int] = set()  # lines that others rely on to be read rightly
        self._dates: dict[int, date] = {}
        self._file_date = self._date_in(context)
        year = re.search(r"(?<!\d)20\d\d(?!\d)", context)
        self._file_year = int(year[0]) if year else None

    def moments(self) -> dict[int, float]:
        """By the line that each item starts on. Those that cannot be placed are left out."""
        dated = self._ours()
        theirs = [item for item in self.items if item.stamp]
        if not theirs:
            return dated
        self._settle_dates([(item, item.stamp) for item in theirs if item.stamp and item.stamp.month])
        late = self._past_midnight(theirs)
        carried: tuple[int, str] | None = None
        for item in theirs:
            stamp, source = item.stamp, item.day or item
            assert stamp
            day = self._dates.get(source.start, None if item.day or stamp.month else self._file_date)
            if day is None:
                self._doubt(
                    item, "is not a real date" if stamp.month else "has a time but no date to go with it"
                )
                continue
            if stamp.zone and stamp.zone[0].isalpha():
                carried = (item.start, stamp.zone)
            zone = stamp.zone or (source.stamp and source.stamp.zone) or (carried and carried[1])
            at = self._at(item, day, stamp.seconds or 0, zone)
            if stamp.seconds is None:
                at = min(at, self._at(item, day, 0, None))
            elif stamp.or_until is not None:
                at = min(at, self._at(item, day, stamp.or_until, carried and carried[1]))
                self._doubt(
                    item, "ends in what could be a range or a UTC offset; the earlier reading is used"
                )
            elif (
                item.start in late
                and (next_day := self._at(item, day, stamp.seconds + _DAY, zone)) <= self.written_by
            ):
                at = next_day
            dated[item.start] = at
            if carried and not stamp.zone:
                self.anchors.add(carried[0])
        return dated

    def _ours(self) -> dict[int, float]:
        dated = {}
        for item in self.items:
            if item.stamp is None:
                row = self.rows[item.start]
                try:
                    moment = datetime.fromisoformat(row[3:22] + row[23:29])
                except ValueError:
                    self._doubt(item, "is not a real date")
                    continue
                if 1970 < moment.year < 9000:
                    dated[item.start], self._dates[item.start] = moment.timestamp(), moment.date()
        return dated

    def _at(self, item: Item, day: date, seconds: int, zone: str | None) -> float:
        tz, certain = zones.resolve(zone, day.year, self.tz) if zone else (self.tz, True)
        if not certain:
            self._doubt(
                item, f'is in "{zone}", which is unknown or has several meanings; the earliest is used'
            )
        return (datetime(day.year, day.month, day.day, tzinfo=tz) + timedelta(seconds=seconds)).timestamp()

    def _doubt(self, item: Item, what: str) -> None:
        self.doubts.setdefault(what, []).append(item.start + 1)

    def _settle_dates(self, dated: list[tuple[Item, Stamp]]) -> None:
        orders = {
            stamp.month > 12: item.start
            for item, stamp in dated
            if stamp.swappable and max(stamp.month, stamp.day) > 12
        }
        day_first = next(iter(orders)) if len(orders) == 1 else None
        self.anchors.update(orders.values())
        for item, stamp in dated:
            if stamp.year and not stamp.swappable:  # the usual case, with nothing to choose
                if found := _real(stamp.year, stamp.month, stamp.day):
                    self._dates[item.start] = found
            elif stamp.year:
                self._choose(item, stamp, [stamp.year], day_first)
        yearless = [(item, stamp) for item, stamp in dated if not stamp.year]
        if not yearless:
            return
        # Walk back from the newest, so that a file of several years is not folded into one.
        newest_first = _direction(stamp.month * 31 + stamp.day for _, stamp in yearless) < 0
        bound, years = self.latest, self._stated_years()
        for item, stamp in yearless if newest_first else reversed(yearless):
            stated = years.get(item.start)
            choices = [stated] if stated else list(range(bound.year, bound.year - 8, -1))
            if chosen := self._choose(item, stamp, choices, day_first, None if stated else bound):
                bound = min(self.latest, chosen + _DISORDER)
            if not stated and stamp.weekday is None:
                self._doubt(item, "has no year; the latest that fits the file is used")

    def _stated_years(self) -> dict[int, int]:
        """For each stamp with no year, the one that the nearest heading or full date above it implies."""
        by_line = {item.start: item for item in self.items}
        years: dict[int, int] = {}
        year, month, source = self._file_year, 0, -1
        for number, row in enumerate(self.rows):
            item = by_line.get(number)
            if number in self._dates:
                year, month, source = self._dates[number].year, self._dates[number].month, number
            elif item and item.stamp and item.stamp.month and year:
                if month and abs(step := item.stamp.month - month) > 6 and not item.stamp.swappable:
                    year += -1 if step > 0 else 1
                month = item.stamp.month
                if (year, month, item.stamp.day) <= self.latest.timetuple()[:3] or item.stamp.swappable:
                    years[number] = year
                    self.anchors.add(source)
            elif (
                row.startswith("#")
                and not item
                and (stated := re.search(r"(?<![\w.-])20\d\d(?![\w.-])", row[:100]))
            ):
                year, month = int(stated[0]), 0
        return years

    def _choose(
        self, item: Item, stamp: Stamp, years: list[int], day_first: bool | None, bound: date | None = None
    ) -> date | None:
        pairs = stamp.pairs
        if day_first is not None and stamp.swappable and max(pairs[0]) <= 12:
            pairs = [pairs[day_first]]
        readings = set()
        for month, day in pairs:
            fitting = [
                found for year in years if (found := _real(year, month, day)) and found <= (bound or found)
            ]
            # A weekday can move it back a year. Further back, the weekday is more likely the mistake.
            readings.update(
                [found for found in fitting[:2] if found.weekday() == stamp.weekday] or fitting[:1]
            )
        readings = {found for found in readings if found.weekday() == stamp.weekday} or readings
        if len(readings) > 1:
            self._doubt(
                item, "has a date that could be day first or month first; the earlier reading is used"
            )
        if readings:
            self._dates[item.start] = min(readings)
        return self._dates.get(item.start)

    def _past_midnight(self, theirs: list[Item]) -> set[int]:
        """Bare times in the small hours that follow an evening under the same date."""
        timed = [
            (item, item.stamp.seconds) for item in theirs if item.stamp and item.stamp.seconds is not None
        ]
        days = [
            day for _, group in groupby(timed, lambda pair: _day_of(pair[0])) if len(day := list(group)) > 1
        ]
        trends = [_direction(seconds for _, seconds in day) for day in days]
        usual = sum(trends) or _direction(found.toordinal() for _, found in sorted(self._dates.items()))
        late = set()
        for day, trend in zip(days, trends, strict=True):
            ordered = day[::-1] if (trend or usual) < 0 else day
            crossed = False
            for (_, before), (item, after) in pairwise(ordered):
                crossed = after < 12 * 3600 and (crossed or before - after >= _DAY - _NIGHT)
                if crossed and item.stamp and not item.stamp.month:
                    late.add(item.start)
        return late

    def _date_in(self, context: str) -> date | None:
        for word in re.finditer(r"(?<![\d.])\d|\b[A-Za-z]", context):
            stamp = stamps.read(context, word.start())
            if stamp and stamp.year:
                return min(filter(None, (_real(stamp.year, *pair) for pair in stamp.pairs)), default=None)
        return None


def _real(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year > 1970 else None
    except ValueError:
        return None


def _day_of(item: Item) -> int | None:
    return item.day.start if item.day else item.start if item.stamp and item.stamp.month else None


def _direction(values: Iterable[int]) -> int:
    """Above zero if they mostly rise. A step that could be one over midnight says nothing."""
    steps = (after - before for before, after in pairwise(values))
    return sum((step > 0) - (step < 0) for step in steps if abs(step) < _DAY - _NIGHT)
