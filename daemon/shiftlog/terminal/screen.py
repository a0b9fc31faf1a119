"""What a chat's terminal shows: pyte, behind a filter for the sequences that it gets wrong."""

import codecs
import re
from contextlib import suppress

import pyte

from shiftlog.terminal.recording import ALTERNATE_SCREEN

_SEQUENCE = re.compile(
    r"\x1b\[(?P<private>[<=>?]?)(?P<arguments>[0-?]*)(?P<final>[ -/]*[@-~])"
    r"|\x1b[\]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?"
    r"|\x1b[()*+%].|[\ufe0e\ufe0f\u200b-\u200d]"
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P_^X][^\x07\x1b]*\x1b?|[()*+%])?\Z")
_UNFINISHED_LIMIT = 4096
# The sequences that pyte handles, and how many arguments it can take.
_HANDLED = dict.fromkeys("@ABCDEFGJKLMPXadeghl", 1) | dict.fromkeys("Hfr", 2)


class Screen:
    """Text only: colours are dropped before they reach the emulator, which is the slow part."""

    def __init__(self, rows: int, columns: int) -> None:
        self._main = self._shown = _Page(rows, columns)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._last_character = " "

    def resize(self, rows: int, columns: int) -> None:
        for page in {self._main, self._shown}:
            page.resize(rows, columns)

    def feed(self, output: bytes) -> None:
        stream = self._unfinished + self._decoder.decode(output)
        tail = _UNFINISHED.search(stream, max(0, len(stream) - _UNFINISHED_LIMIT))
        stream, self._unfinished = (stream[: tail.start()], tail[0]) if tail else (stream, "")
        done = 0
        for found in _SEQUENCE.finditer(stream):
            self._draw(stream[done : found.start()])
            done = found.end()
            if found["final"] and found["final"] != "m":
                with suppress(ValueError):
                    self._control(found["private"], found["arguments"], found["final"])
        self._draw(stream[done:])

    def lines(self) -> list[str]:
        return [self._row(y).rstrip() for y in range(self._shown.screen.lines)]

    def text(self) -> str:
        return "\n".join(self.lines()).strip("\n")

    def around_cursor(self) -> tuple[str, str]:
        """The screen before and after the cursor."""
        lines, cursor = self.lines(), self._shown.screen.cursor
        before = self._row(cursor.y, cursor.x)
        rest = self._row(cursor.y)[len(before) :].rstrip()
        return "\n".join([*lines[: cursor.y], before]), "\n".join([rest, *lines[cursor.y + 1 :]]).rstrip("\n")

    def _row(self, y: int, width: int | None = None) -> str:
        # Not pyte's `display`, which is slow and raises on half-overwritten wide characters.
        row = self._shown.screen.buffer.get(y)
        if width is None:
            width = min(max(row, default=-1) + 1, self._shown.screen.columns) if row else 0
        return "".join([row[x].data for x in range(width)]) if row else " " * width

    def _draw(self, text: str) -> None:
        if text:
            self._last_character = text[-1]
            self._shown.feed(text)

    def _control(self, private: str, arguments: str, final: str) -> None:
        screen = self._shown.screen
        numbers = [min(int(part or 0), 9999) for part in arguments.split(";")]
        if private == "?" and final in "hl":
            if set(numbers) & set(ALTERNATE_SCREEN):
                self._shown = _Page(screen.lines, screen.columns) if final == "h" else self._main
            elif 7 in numbers:
                self._shown.feed(f"\x1b[?7{final}")
        elif private or (final == "J" and numbers[0] > 2):
            return
        elif final in _HANDLED:
            self._shown.feed(f"\x1b[{';'.join(arguments.split(';')[: _HANDLED[final]])}{final}")
        elif final in ("s", "u"):
            self._shown.feed("\x1b7" if final == "s" else "\x1b8")
        elif final == "b":
            self._shown.feed(self._last_character * (numbers[0] or 1))
        elif final in ("S", "T"):
            top, bottom = screen.margins or (0, screen.lines - 1)
            y, screen.cursor.y = screen.cursor.y, bottom if final == "S" else top
            self._shown.feed(("\x1bD" if final == "S" else "\x1bM") * min(numbers[0] or 1, screen.lines))
            screen.cursor.y = y


class _Terminal(pyte.Screen):
    def backspace(self) -> None:
        """Goes back over a wrapped line, so that rubbing out a long draft leads back to the prompt."""
        cursor = self.cursor
        if cursor.x > 0:
            cursor.x -= 1
        elif cursor.y > 0 and self.columns - 1 in self.buffer[cursor.y - 1]:
            cursor.y, cursor.x = cursor.y - 1, self.columns - 1


class _Page:
    def __init__(self, rows: int, columns: int) -> None:
        self.screen = _Terminal(columns, rows)
        self._stream = pyte.Stream(self.screen)

    def feed(self, text: str) -> None:
        with suppress(Exception):  # pyte raises on odd arguments; that costs this piece only
            self._stream.feed(text)
        del self.screen.savepoints[:-1]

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
