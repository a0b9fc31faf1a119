"""Turning stamps into moments, by filling their gaps from the rest of the file.

This is the reader's last step. outline.py has found the items, each with its stamp as stamps.py read it.
`Placer.moments` first settles every date: its year, and whether the day or the month comes first. It then
gives each bare time a date and each stamp a zone. Where the file leaves a choice, the earlier moment is
taken and the doubt is recorded, because a cutoff that is too late hides work.
"""

import re
from collections import Counter
from datetime import date, datetime, timedelta, tzinfo

from shiftlog.notes.reading import midnight
from shiftlog.notes.reading.items import Item
from shiftlog.notes.reading.midnight import DAY, trend
from shiftlog.notes.stamps import languages, stamps, zones
from shiftlog.notes.stamps.stamps import Stamp

_DISORDER = timedelta(days=31)  # how far out of order a date may be without being from another year
_YEARS_TRIED = 8  # for a date with no year; enough to reach a 29 February
_HALF_WEEK = 3  # days
_HALF_YEAR = 6  # months; a longer step between neighbours is a shorter one across New Year
_HEADING_YEAR_REACH = 100  # characters of a heading in which a year is looked for
_ORG_YEAR_WORDS = 3  # in an org headline such as "* May 2026"; a longer line may be a bullet
# Years outside these are no real stamps, and come near the ends of what a timestamp can hold.
_FIRST_YEAR, _LAST_YEAR = 1971, 8999
# The two parts of the stamp in "## 2026-10-05 15:40:12 +01:00 [dray]".
_OWN_LOCAL_TIME, _OWN_OFFSET = slice(3, 22), slice(23, 29)


def latest_date(written_by: float, tz: tzinfo) -> date:
    """The last date that a file can tell of. It may already have been tomorrow in the writer's zone."""
    return datetime.fromtimestamp(written_by, tz).date() + timedelta(days=1)


class Placer:
    """Places the items of one file in time. `moments` also fills in `doubts` and `anchors`."""

    def __init__(
        self, rows: list[str], items: list[Item], tz: tzinfo, written_by: float, file_label: str
    ) -> None:
        """Set up for one file. `file_label` is its front matter's date and its name, which may date it."""
        self.rows = rows
        self.items = items
        self.tz = tz
        self.written_by = written_by
        self.latest_date = latest_date(written_by, tz)
        self.doubts: dict[str, set[int]] = {}  # the lines that each doubt is about
        self.anchors: set[int] = set()  # lines that others rely on to be read rightly
        self._dates: dict[int, date] = {}  # the dates settled so far, by line
        # When each day begins in each zone, and whether that zone is certain.
        self._day_starts: dict[tuple[date, str | None], tuple[datetime, bool]] = {}
        self.file_date = first_full_date(file_label)
        year = re.search(r"(?<!\d)20\d\d(?!\d)", file_label)
        self._file_year = int(year[0]) if year else None

    def moments(self) -> dict[int, float]:
        """The moment of each item, by the line that it starts on. One that cannot be placed is left out."""
        moments = self._place_own_headings()
        stamped = [item for item in self.items if item.stamp]
        if not stamped:
            return moments
        self._settle_dates([(item, item.stamp) for item in stamped if item.stamp and item.stamp.month])
        bare = [item for item in stamped if item.stamp and not item.stamp.month]
        shifts = {}
        if bare:
            date_trend = trend(day.toordinal() for _, day in sorted(self._dates.items()))
            in_order = [item for item in stamped if not self._days_back(item)]
            shifts = midnight.day_shifts(in_order, date_trend, self._is_past)
        last_zone: str | None = None  # the last zone that was given by name, and not as an offset
        last_zone_line = 0
        for item in stamped:
            stamp, source = item.stamp, item.date_source or item
            assert stamp
            day = self._day_of(item)
            if day is None:
                doubt = "is not a real date" if stamp.month else "has a time but no date to go with it"
                self._doubt(item, doubt)
                continue
            if days_back := self._days_back(item):
                day -= timedelta(days_back)
            elif stamp.weekday == day.weekday():  # it says which day it is of, whatever the order suggests
                shifts.pop(item.start, None)
            if stamp.zone and stamp.zone[0].isalpha():
                last_zone, last_zone_line = stamp.zone, item.start
            zone = stamp.zone or (source.stamp and source.stamp.zone) or last_zone
            at = self._moment(item, day, stamp.seconds or 0, zone)
            if stamp.seconds is None:  # the day starts in that zone or in the user's, whichever is earlier
                at = min(at, self._moment(item, day, 0, None))
            elif stamp.seconds_if_range is not None:
                at = min(at, self._moment(item, day, stamp.seconds_if_range, last_zone))
                self._doubt(
                    item, "ends in what could be a range or a UTC offset; the earlier reading is used"
                )
            elif shifts.get(item.start) == -1:
                at = self._moment(item, day, stamp.seconds - DAY, zone)
                self._doubt(item, "is an evening that the day's other times follow; the night before is used")
            elif item.start in shifts:
                next_day = self._moment(item, day, stamp.seconds + DAY, zone)
                if next_day <= self.written_by:
                    at = next_day
            moments[item.start] = at
            if last_zone and not stamp.zone:
                self.anchors.add(last_zone_line)
        self._hold_back_possible_plans(bare, moments)
        return moments

    def _place_own_headings(self) -> dict[int, float]:
        """The moments of the entries that shiftlog wrote, whose stamps leave nothing open."""
        moments = {}
        for item in self.items:
            if item.stamp is None:
                row = self.rows[item.start]
                try:
                    moment = datetime.fromisoformat(row[_OWN_LOCAL_TIME] + row[_OWN_OFFSET])
                except ValueError:
                    self._doubt(item, "is not a real date")
                    continue
                if _FIRST_YEAR <= moment.year <= _LAST_YEAR:
                    moments[item.start] = moment.timestamp()
                    self._dates[item.start] = moment.date()
                else:
                    self._doubt(
                        item, f"is dated before {_FIRST_YEAR} or after {_LAST_YEAR}, and is not counted"
                    )
        return moments

    def _moment(self, item: Item, day: date, seconds: int, zone: str | None) -> float:
        """When the clocks in `zone`, or else the user's, read `seconds` past the start of `day`."""
        if (day, zone) not in self._day_starts:
            tz, certain = zones.resolve(zone, day.year, self.tz) if zone else (self.tz, True)
            self._day_starts[day, zone] = datetime(day.year, day.month, day.day, tzinfo=tz), certain
        start, certain = self._day_starts[day, zone]
        if not certain:
            self._doubt(
                item, f'is in "{zone}", which is unknown or has several meanings; the earliest is used'
            )
        return (start + timedelta(0, seconds)).timestamp()

    def _doubt(self, item: Item, doubt: str) -> None:
        """Record a doubt about an item. Its words follow "Line 12" in a warning."""
        self.doubts.setdefault(doubt, set()).add(item.start)

    def _settle_dates(self, dated: list[tuple[Item, Stamp]]) -> None:
        """Give each stamp that has a date a real one, where that can be done. Those with a year go first."""
        self._settle_months(dated)
        day_first = self._is_day_first(dated)
        for item, stamp in dated:
            if stamp.year and not stamp.swappable:  # the usual case, with nothing to choose
                if day := _real_date(stamp.year, stamp.month, stamp.day):
                    self._dates[item.start] = day
            elif stamp.year:
                self._choose_date(item, stamp, [stamp.year], day_first)
        if yearless := [(item, stamp) for item, stamp in dated if not stamp.year]:
            self._settle_yearless(yearless, day_first)

    def _is_day_first(self, dated: list[tuple[Item, Stamp]]) -> bool | None:
        """Whether the file puts the day first, as 13/10 does. None if it shows both orders, or neither."""
        example_lines = {}  # the last line that shows each order
        for item, stamp in dated:
            if stamp.swappable and max(stamp.month, stamp.day) > 12:
                day_first = stamp.month > 12
                example_lines[day_first] = item.start
        self.anchors.update(example_lines.values())
        return next(iter(example_lines)) if len(example_lines) == 1 else None

    def _settle_yearless(self, yearless: list[tuple[Item, Stamp]], day_first: bool | None) -> None:
        """Give each date the year that the lines above it imply, or else the latest that keeps the order.

        It walks back from the newest, so that a file of several years is not folded into one.
        """
        newest_first = trend(stamp.month * 31 + stamp.day for _, stamp in yearless) < 0
        not_after, implied_years = self.latest_date, self._implied_years()
        for item, stamp in yearless if newest_first else reversed(yearless):
            if year := implied_years.get(item.start):
                day = self._choose_date(item, stamp, [year], day_first)
            else:
                years = list(range(not_after.year, not_after.year - _YEARS_TRIED, -1))
                day = self._choose_date(item, stamp, years, day_first, not_after)
                if stamp.weekday is None:
                    self._doubt(item, "has no year; the latest that fits the file is used")
            if day:
                not_after = min(self.latest_date, day + _DISORDER)

    def _implied_years(self) -> dict[int, int]:
        """For each stamp with no year, the one that the nearest heading or full date above it implies."""
        items_by_line = {item.start: item for item in self.items}
        latest = (self.latest_date.year, self.latest_date.month, self.latest_date.day)
        years: dict[int, int] = {}
        year, month = self._file_year, 0  # as of the line that we are at; the month is 0 if unknown
        full_date_line = -1
        for number, row in enumerate(self.rows):
            item = items_by_line.get(number)
            stamp = item.stamp if item else None
            if day := self._dates.get(number):
                year, month, full_date_line = day.year, day.month, number
            elif stamp and stamp.month and year:
                if month and abs(stamp.month - month) > _HALF_YEAR and not stamp.swappable:
                    year += -1 if stamp.month > month else 1
                month = stamp.month
                if (year, month, stamp.day) <= latest or stamp.swappable:
                    years[number] = year
                    self.anchors.add(full_date_line)
            elif (
                row.startswith(("#", "* ", "** "))
                and (row[0] == "#" or len(row.split()) <= _ORG_YEAR_WORDS)
                and not item
                and (
                    match := re.search(
                        r"(?<![\w.-])20\d\d(?:(?![\w.-])|(?=[年년]))", row[:_HEADING_YEAR_REACH]
                    )
                )
            ):
                year, month = int(match[0]), 0
        return years

    def _choose_date(
        self, item: Item, stamp: Stamp, years: list[int], day_first: bool | None, not_after: date = date.max
    ) -> date | None:
        """Settle the item's date, in the first of `years` that fits, and return it.

        A date that falls on the stamp's weekday is preferred. If two are left, the earlier is taken.
        """
        readings = stamp.readings
        if day_first is not None and stamp.swappable and max(stamp.month, stamp.day) <= 12:
            as_written, swapped = readings
            readings = [swapped if day_first else as_written]
        candidates = set()
        for month, day_of_month in readings:
            days = [
                day for year in years if (day := _real_date(year, month, day_of_month)) and day <= not_after
            ]
            # A weekday can move it back a year. Further back, the weekday is more likely the mistake.
            on_weekday = [day for day in days[:2] if day.weekday() == stamp.weekday]
            candidates.update(on_weekday or days[:1])
        candidates = {day for day in candidates if day.weekday() == stamp.weekday} or candidates
        if len(candidates) > 1:
            self._doubt(
                item, "has a date that could be day first or month first; the earlier reading is used"
            )
        if candidates:
            self._dates[item.start] = min(candidates)
        return self._dates.get(item.start)

    def _settle_months(self, dated: list[tuple[Item, Stamp]]) -> None:
        """Settle names such as "listopad" by the languages that have the most of the file's month names."""
        named = [(item, stamp, stamp.month_by_language) for item, stamp in dated if stamp.month_by_language]
        votes = Counter(language for _, _, months in named for language in months)
        for item, stamp, months in named:
            most = max(votes[language] for language in months)
            likely = {month for language, month in months.items() if votes[language] == most}
            stamp.month = min(likely)
            if len(likely) > 1:
                self._doubt(item, "names a month that differs between languages; the earlier is used")

    def _day_of(self, item: Item) -> date | None:
        """The date that an item has, or that it stands under."""
        number = midnight.line_of_date(item)
        return self.file_date if number is None else self._dates.get(number)

    def _days_back(self, item: Item) -> int:
        """How many days before the date above it a bare time is, if its weekday is nearest that way."""
        stamp = item.stamp
        if not stamp or stamp.month or stamp.weekday is None or not (day := self._day_of(item)):
            return 0
        days = (day.weekday() - stamp.weekday) % 7
        return days if days <= _HALF_WEEK else 0

    def _is_past(self, item: Item, seconds: int) -> bool:
        """Whether so many seconds after the start of the item's date had come when the file was written."""
        day, source = self._day_of(item), item.date_source or item
        zone = (item.stamp and item.stamp.zone) or (source.stamp and source.stamp.zone) or None
        return day is None or self._moment(item, day, seconds, zone) <= self.written_by

    def _hold_back_possible_plans(self, bare: list[Item], moments: dict[int, float]) -> None:
        """Let no time under a heading in another language be later than the rest of its day.

        Any such heading may mean "To do". So of a day's sections, the one that ends first is believed, or
        the times that are under no such heading. A name for a part of the day is no plan.
        """
        days: dict[int | None, dict[str, list[Item]]] = {}
        for item in bare:
            if item.start in moments:
                sections = days.setdefault(midnight.line_of_date(item), {})
                sections.setdefault(item.foreign_heading, []).append(item)
        for sections in days.values():
            if len(sections) == 1:
                continue
            ends = {name: max(moments[item.start] for item in items) for name, items in sections.items()}
            doubted = [name for name in sections if name and not languages.is_day_part(name.strip("*_: "))]
            believed = [end for name, end in ends.items() if name not in doubted]
            limit = max(believed) if believed else min(ends.values())
            for item in (item for name in doubted for item in sections[name]):
                if moments[item.start] > limit:
                    moments[item.start] = limit
                    self._doubt(item, "is under a heading that may be a plan; an earlier time is used")


def first_full_date(text: str) -> date | None:
    """The first date with a year that stands anywhere in `text`, in its earlier reading."""
    for word in re.finditer(r"(?<![\d.])\d|\b[A-Za-z]", text):
        stamp = stamps.read(text, word.start())
        if stamp and stamp.year:
            return min(stamp.dates, default=None) if stamp.year >= _FIRST_YEAR else None
    return None


def _real_date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year >= _FIRST_YEAR else None
    except ValueError:
        return None
