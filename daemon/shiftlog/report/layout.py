"""Tables, paragraphs and times for a terminal of 80 columns."""

import textwrap
from collections.abc import Sequence
from datetime import datetime, tzinfo

from shiftlog.text import one_line

WIDTH = 80
_FIRST_COLUMN_MINIMUM = 12  # characters; a name cut any shorter is hard to know
_WEEKDAY_REACH = 6 * 86400  # further ahead, a weekday could be taken for today


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The rows as aligned lines of at most WIDTH.

    If they are too wide, the gaps narrow. Then the first column is shortened, and the last columns are
    dropped where that is not enough.
    """
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= WIDTH else 1

    def first_column_room() -> int:
        return WIDTH - sum(widths[1:]) - gap * (len(widths) - 1)

    while first_column_room() < min(widths[0], _FIRST_COLUMN_MINIMUM):
        widths.pop()
    widths[0] = min(widths[0], first_column_room())
    fitted = [[_shortened(row[0], widths[0]), *row[1:]] for row in rows]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in fitted]


def paragraph(text: str, first: str = "", later: str | None = None) -> list[str]:
    """`text` wrapped to WIDTH. `first` begins its first line, and `later` or as many spaces the others."""
    indent = " " * len(first) if later is None else later
    return textwrap.wrap(
        one_line(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def coming(at: float, now: float, tz: tzinfo) -> str:
    """A future time in a few characters: "Mon 06:00", "05 Oct", or "overdue" if it has passed."""
    moment = datetime.fromtimestamp(at, tz)
    if at < now:
        return "overdue"
    return f"{moment:%a %H:%M}" if at - now < _WEEKDAY_REACH else f"{moment:%d %b}"


def minute(at: float, tz: tzinfo) -> str:
    return f"{datetime.fromtimestamp(at, tz):%Y-%m-%d %H:%M}"


def _shortened(name: str, width: int) -> str:
    """`name` with its middle cut out to fit, since long names tend to differ at one end or the other."""
    if len(name) <= width:
        return name
    return f"{name[: width // 2]}…{name[-((width - 1) // 2) :]}"
