"""What a holder remembers of its chat's output: the latest bytes, and the modes they left set."""

import re

CAPACITY = 256 * 1024

_SETTING = re.compile(
    rb"\x1b(?:\[\?(?P<modes>[\d;]{1,60})(?P<on>[hl])"
    rb"|\[(?P<kitty>[<=>])(?P<flags>[\d;]{0,10})u"
    rb"|\[>4(?:;(?P<other>\d))?m"
    rb"|\](?:[02];(?P<title>[^\x07\x1b]{0,500})|7501;(?P<signal>state=[^\x07\x1b]{0,500}))(?:\x07|\x1b\\)"
    rb"|(?P<keypad>[=>])|(?P<reset>c))"
)
_LONGEST_SETTING = 530
ALTERNATE_SCREEN = (47, 1047, 1049)
# Cursor keys, wrap, cursor, mouse, focus, paste, theme and size reports. Others last a moment.
_KEPT = {
    1,
    7,
    25,
    9,
    1000,
    1002,
    1003,
    1004,
    1005,
    1006,
    1007,
    1015,
    1016,
    2004,
    2031,
    2048,
    *ALTERNATE_SCREEN,
}


class Modes:
    """Follows a stream of output, to say how to put a terminal into the same modes, or out of them."""

    def __init__(self) -> None:
        self.private: dict[int, bool] = {}
        self.kitty: list[bytes] = []
        self.other_keys = b""
        self.keypad = False
        self.title = ""
        self.signal = ""  # the latest OSC 7501 status
        self._carry = b""

    def feed(self, chunk: bytes) -> None:
        stream, end = self._carry + chunk, 0
        for found in _SETTING.finditer(stream):
            self._apply(found)
            end = found.end()
        self._carry = stream[max(end, len(stream) - _LONGEST_SETTING) :]

    def _apply(self, found: re.Match[bytes]) -> None:
        if found["modes"]:
            for mode in (int(part) for part in found["modes"].split(b";") if part):
                if mode in _KEPT:
                    self.private.pop(mode, None)  # order matters among the mouse modes
                    self.private[mode] = found["on"] == b"h"
        elif found["kitty"]:
            flags = found["flags"].partition(b";")[0]
            if found["kitty"] == b"<":
                del self.kitty[-int(flags or 1) or -1 :]
            else:
                self.kitty = [*self.kitty[-15 : -1 if found["kitty"] == b"=" else None], flags or b"0"]
        elif found["title"] is not None:
            self.title = found["title"].decode("utf-8", "replace")
        elif found["signal"]:
            self.signal = found["signal"].decode("utf-8", "replace")
        elif found["keypad"]:
            self.keypad = found["keypad"] == b"="
        elif found["reset"]:
            self.private, self.kitty, self.other_keys, self.keypad = {}, [], b"", False
        else:
            self.other_keys = found["other"] or b""

    def replay(self) -> bytes:
        # Leaving an alternate screen that was never entered would move the cursor.
        parts = [
            b"\x1b[?%d%s" % (mode, b"h" if on else b"l")
            for mode, on in self.private.items()
            if on or mode not in ALTERNATE_SCREEN
        ]
        parts += [b"\x1b[>%su" % flags for flags in self.kitty]
        if self.other_keys:
            parts.append(b"\x1b[>4;%sm" % self.other_keys)
        if self.keypad:
            parts.append(b"\x1b=")
        if self.title:
            parts.append(b"\x1b]0;%s\x07" % self.title.encode())
        if self.signal:
            parts.append(b"\x1b]7501;%s\x07" % self.signal.encode())
        return b"".join(parts)

    def undo(self) -> bytes:
        parts = [b"\x1b[<%du" % len(self.kitty)] if self.kitty else []
        if self.other_keys:
            parts.append(b"\x1b[>4m")
        if self.keypad:
            parts.append(b"\x1b>")
        parts += [
            b"\x1b[?%dl" % mode for mode, on in reversed(self.private.items()) if on and mode not in (7, 25)
        ]
        return b"".join(parts) + b"\x1b[?2026l\x1b[?7h\x1b[?25h\x1b7\x1b[r\x1b8\x1b[0m\x1b[0 q"


class Recording:
    """Every byte has a number. Only the latest CAPACITY are kept."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.end = 0
        self.modes = Modes()
        self._modes_at_start = Modes()

    @property
    def start(self) -> int:
        return self.end - len(self.kept)

    def add(self, chunk: bytes) -> None:
        self.kept += chunk
        self.end += len(chunk)
        self.modes.feed(chunk)
        if len(self.kept) > CAPACITY:
            cut = len(self.kept) - CAPACITY * 3 // 4
            near = re.compile(rb"[\x1b\n]").search(self.kept, cut, cut + 1000)  # not inside a sequence
            cut = near.start() if near else cut
            self._modes_at_start.feed(bytes(self.kept[:cut]))
            del self.kept[:cut]

    def since(self, number: int) -> tuple[bytes, bool]:
        """The output from `number` on, and whether some was lost. The lost part's modes come first."""
        if number >= self.start:
            return bytes(self.kept[number - self.start :]), False
        return self._modes_at_start.replay() + self.kept, True
