"""What a chat's terminal shows: pyte, behind a filter for the sequences that it gets wrong."""

import codecs
import re
import unicodedata
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import pyte
from wcwidth import wcwidth

from shiftlog.terminal.recording import ALTERNATE_SCREEN, AUTO_WRAP

# What is kept from pyte: control sequences, which `_control` passes on if they are safe; strings such as
# titles; character sets; and marks of direction and of line breaks, which would keep a pattern from matching.
_SEQUENCE = re.compile(
    r"\x1b\[(?P<private>[<=>?]?)(?P<arguments>[0-?]*)(?P<final>[ -/]*[@-~])"
    r"|\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?"
    r"|\x1b[()*+%].|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
# A sequence that is cut off at the end of a chunk, and waits for the next.
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?|[()*+%])?\Z")
_UNFINISHED_LIMIT = 4096
SCROLLBACK = 300  # lines
# The sequences that pyte handles, and how many arguments it can take.
_HANDLED = dict.fromkeys("@ABCDEFGJKLMPXadeghl", 1) | dict.fromkeys("Hfr", 2)
_ARGUMENT_LIMIT = 9999  # as in pyte; it also bounds the work of a repeat
_JOINER, _AS_EMOJI = "\u200d", "\ufe0f"
_TONED_OR_A_FLAG = re.compile("[\u2190-\U0001faff].*[\U0001f3fb-\U0001f3ff]|[\U0001f1e6-\U0001f1ff]{2}")
_CELL_LIMIT = 32  # characters


class Screen:
    """The text on a chat's screen. Colours are dropped before the emulator, which is the slow part."""

    def __init__(self, rows: int, columns: int) -> None:
        self._main = self._shown = _Buffer(rows, columns)
        self._main.screen.before_scrolling = self._keep_top_line
        self.scrolled: deque[str] = deque(maxlen=SCROLLBACK)
        self.lines_scrolled = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._last_character = " "

    def resize(self, rows: int, columns: int) -> None:
        for buffer in {self._main, self._shown}:
            buffer.resize(rows, columns)

    def feed(self, output: bytes) -> None:
        stream = self._unfinished + self._decoder.decode(output)
        tail = _UNFINISHED.search(stream, max(0, len(stream) - _UNFINISHED_LIMIT))
        self._unfinished = ""
        if tail:
            stream, self._unfinished = stream[: tail.start()], tail[0]
        position = 0
        for match in _SEQUENCE.finditer(stream):
            self._draw(stream[position : match.start()])
            position = match.end()
            if match["final"] and match["final"] != "m":  # "m" sets colours
                with suppress(ValueError):
                    self._control(match["private"], match["arguments"], match["final"])
        self._draw(stream[position:])

    def lines(self, width: int | None = None) -> list[str]:
        return [self._row(y, width).rstrip() for y in range(self._shown.screen.lines)]

    def text(self) -> str:
        return "\n".join(self.lines()).strip("\n")

    def around_cursor(self, width: int | None = None) -> tuple[str, str]:
        """The screen before and after the cursor; or only its first `width` columns."""
        lines, cursor = self.lines(width), self._shown.screen.cursor
        before = self._row(cursor.y, cursor.x)
        rest = lines[cursor.y][len(before) :]
        return "\n".join([*lines[: cursor.y], before]), "\n".join([rest, *lines[cursor.y + 1 :]]).rstrip("\n")

    def _keep_top_line(self) -> None:
        self.scrolled.append(self._row(0).rstrip())
        self.lines_scrolled += 1

    def _row(self, y: int, width: int | None = None) -> str:
        """The first `width` cells of a row, or all up to the last that was written.

        pyte's own `display` is slow, and raises on half-overwritten wide characters.
        """
        row = self._shown.screen.buffer.get(y)
        if not row:
            return " " * (width or 0)
        if width is None:
            width = min(max(row) + 1, self._shown.screen.columns)
        return "".join([row[x].data for x in range(width)])

    def _draw(self, text: str) -> None:
        if text:
            self._last_character = text[-1]
            self._shown.feed(text)

    def _control(self, private: str, arguments: str, final: str) -> None:
        """Carry out a control sequence: pass it to pyte, put it in terms that pyte knows, or drop it."""
        screen = self._shown.screen
        numbers = [min(int(part or 0), _ARGUMENT_LIMIT) for part in arguments.split(";")]
        if private == "?" and final in "hl":
            if set(numbers) & set(ALTERNATE_SCREEN):
                self._shown = _Buffer(screen.lines, screen.columns) if final == "h" else self._main
            elif AUTO_WRAP in numbers:
                self._shown.feed(f"\x1b[?{AUTO_WRAP}{final}")
        elif private or (final == "J" and numbers[0] > 2):  # 3J clears only the scrollback
            return
        elif final in _HANDLED:
            allowed = ";".join(arguments.split(";")[: _HANDLED[final]])
            self._shown.feed(f"\x1b[{allowed}{final}")
        elif final in ("s", "u"):  # save or restore the cursor
            self._shown.feed("\x1b7" if final == "s" else "\x1b8")
        elif final == "b":  # repeat the last character
            self._shown.feed(self._last_character * (numbers[0] or 1))
        elif final in ("S", "T"):
            self._scroll(numbers[0] or 1, up=final == "S")

    def _scroll(self, rows: int, *, up: bool) -> None:
        """Scroll by moving the cursor against a margin, since pyte has no sequence for it."""
        screen = self._shown.screen
        top, bottom = screen.margins or (0, screen.lines - 1)
        cursor_y = screen.cursor.y
        screen.cursor.y = bottom if up else top
        self._shown.feed(("\x1bD" if up else "\x1bM") * min(rows, screen.lines))
        screen.cursor.y = cursor_y


class _PyteScreen(pyte.Screen):
    before_scrolling: Callable[[], None] | None = None

    def draw(self, data: str) -> None:
        """Puts what has no width of its own in the cell before. At such a character pyte drops the rest."""
        if data.isascii():
            super().draw(data)
            return
        for character in data:
            width = wcwidth(character)
            if width > 0 and not self._continues_emoji(character):
                super().draw(character)
            elif width >= 0:
                self._add_to_last_cell(character)

    def _last_cell(self) -> int:
        """The column of the character before the cursor. A wide one is followed by an empty cell."""
        column = max(0, self.cursor.x - 1)
        return column - 1 if column and not self.buffer[self.cursor.y][column].data else column

    def _continues_emoji(self, character: str) -> bool:
        if character < "\u2190" or not self.cursor.x:
            return False
        cell = self.buffer[self.cursor.y][self._last_cell()].data
        is_joined = cell.endswith(_JOINER) and unicodedata.category(character) == "So"
        return is_joined or bool(_TONED_OR_A_FLAG.fullmatch(cell + character))

    def _add_to_last_cell(self, character: str) -> None:
        row, column = self.buffer[self.cursor.y], self._last_cell()
        if self.cursor.x and len(row[column].data) < _CELL_LIMIT:
            row[column] = row[column]._replace(data=row[column].data + character)
            if character == _AS_EMOJI and column == self.cursor.x - 1 < self.columns - 1:  # it becomes wide
                row[self.cursor.x] = row[column]._replace(data="")
                self.cursor.x += 1

    def index(self) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        if self.before_scrolling and top == 0 and self.cursor.y == bottom:
            self.before_scrolling()
        super().index()

    def backspace(self) -> None:
        """Goes back over a wrapped line, so that rubbing out a long draft leads back to the prompt."""
        cursor = self.cursor
        if cursor.x > 0:
            cursor.x -= 1
        elif cursor.y > 0 and self.columns - 1 in self.buffer[cursor.y - 1]:
            cursor.y, cursor.x = cursor.y - 1, self.columns - 1


class _Buffer:
    """The main screen or the alternate one. pyte has only one, so each gets its own emulator."""

    def __init__(self, rows: int, columns: int) -> None:
        self.screen = _PyteScreen(columns, rows)
        self._stream = pyte.Stream(self.screen)

    def feed(self, text: str) -> None:
        with suppress(Exception):  # pyte raises on odd arguments; that costs this piece only
            self._stream.feed(text)
        del self.screen.savepoints[:-1]  # pyte stacks saved cursors without limit; a terminal keeps one

    def resize(self, rows: int, columns: int) -> None:
        screen = self.screen
        if (rows, columns) == (screen.lines, screen.columns):
            return
        # pyte always drops rows from the top. A terminal keeps the cursor's row in view.
        dropped = max(0, screen.cursor.y + 1 - rows)
        kept = {y - dropped: row for y, row in screen.buffer.items() if dropped <= y < dropped + rows}
        screen.buffer.clear()
        screen.buffer.update(kept)
        screen.lines, screen.cursor.y, screen.margins = rows, screen.cursor.y - dropped, None
        screen.resize(rows, columns)
        screen.cursor.x = min(screen.cursor.x, columns)
