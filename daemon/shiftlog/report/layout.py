"""Tables, paragraphs and times for a terminal, which may be a phone's."""

import shutil
import textwrap
from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from importlib import import_module

from shiftlog.text.formatting import one_line, printable

FULL_WIDTH = 80
_NARROWEST = 30
_FIRST_COLUMN_MINIMUM = 12  # characters; a name cut any shorter is hard to know
_WEEKDAY_REACH = 6 * 86400  # further ahead, a weekday could be taken for today


def width() -> int:
    """The width to print at: $COLUMNS, or else the terminal's, and no more than is easy to read."""
    return max(_NARROWEST, min(FULL_WIDTH, shutil.get_terminal_size().columns))


def fits(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a table of these rows would have all its columns whole."""
    return sum(max(map(len, column)) + 1 for column in zip(*rows, strict=True)) - 1 <= width()


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The rows as aligned lines that fit the width.

    If they are too wide, the gaps narrow. Then the first column is shortened, and the last columns are
    dropped where that is not enough.
    """
    widths, room = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))], width()
    gap = 2 if sum(widths) + 2 * (len(widths) - 1) <= room else 1

    def first_column_room() -> int:
        return room - sum(widths[1:]) - gap * (len(widths) - 1)

    while first_column_room() < min(widths[0], _FIRST_COLUMN_MINIMUM):
        widths.pop()
    widths[0] = min(widths[0], first_column_room())
    fitted = [[_shortened(row[0], widths[0]), *row[1:]] for row in rows]
    return [(" " * gap).join(map(str.ljust, row, widths)).rstrip() for row in fitted]


def paragraph(text: str, first: str = "", later: str | None = None) -> list[str]:
    """`text` wrapped to the width. `first` begins its first line, and `later` or as many spaces the others.

    A long path is left whole, to be copied, unless the terminal is narrow.
    """
    line, room = one_line(text), width()
    # wcwidth knows how wide every letter is, and takes longer to load than `status` does to run.
    wrap: Callable[..., list[str]] = textwrap.wrap if line.isascii() else import_module("wcwidth").wrap
    return wrap(
        line,
        room,
        initial_indent=first,
        subsequent_indent=" " * len(first) if later is None else later,
        break_long_words=room < FULL_WIDTH or not line.isascii(),
        break_on_hyphens=False,
    )


def block(text: str, indent: str) -> list[str]:
    """Text of several lines, each wrapped by itself with its own indent kept."""
    lines = []
    for line in printable(text).expandtabs(4).split("\n"):
        own = " " * min(8, len(line) - len(line.lstrip()))
        lines += paragraph(line, indent + own) or [""]
    return lines


def coming(at: float, now: float, tz: tzinfo) -> str:
    """A future time in a few characters: "Mon 06:00", "05 Oct", or "overdue" if it has passed."""
    moment = datetime.fromtimestamp(at, tz)
    if at < now:
        return "overdue"
    return f"{moment:%a %H:%M}" if at - now < _WEEKDAY_REACH else f"{moment:%d %b}"


def minute(at: float, tz: tzinfo) -> str:
    return f"{datetime.fromtimestamp(at, tz):%Y-%m-%d %H:%M}"


def _shortened(name: str, room: int) -> str:
    """`name` with its middle cut out to fit, since long names tend to differ at one end or the other."""
    if len(name) <= room:
        return name
    return f"{name[: room // 2]}…{name[-((room - 1) // 2) :]}"
